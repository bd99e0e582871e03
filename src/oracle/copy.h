#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace assay {

// A new folder of .jsonl files, written line by line and one file after another.
class DatabaseCopy {
 public:
  // Throws an InputError unless the folder is empty or absent, so that nothing of the user's is overwritten.
  explicit DatabaseCopy(std::filesystem::path root);
  // Removes what it wrote, unless it was finished.
  ~DatabaseCopy();
  DatabaseCopy(const DatabaseCopy&) = delete;
  DatabaseCopy& operator=(const DatabaseCopy&) = delete;

  void append(const std::filesystem::path& file, const std::string& line);
  void finish();

 private:
  void flush();

  // The files and folders that it has made directly under the root.
  std::set<std::filesystem::path> unfinished_;
  std::filesystem::path root_;
  std::filesystem::path file_;
  std::string content_;
};

}  // namespace assay
