#pragma once

#include <filesystem>
#include <string>

namespace assay {

// A new folder of .jsonl files, written line by line and one file after another.
class DatabaseCopy {
 public:
  // Throws an InputError unless the folder is empty or absent, so that nothing of the user's is overwritten.
  explicit DatabaseCopy(std::filesystem::path root);

  void append(const std::filesystem::path& file, const std::string& line);
  // Writes the last file.
  void finish();

 private:
  std::filesystem::path root_;
  std::filesystem::path file_;
  std::string content_;
};

}  // namespace assay
