#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace assay {

// Without bubblewrap, nothing stops an agent from editing the files that the checks rest on. This notices it.
class Seal {
 public:
  // Each path is a small file or a folder of such, and need not exist.
  explicit Seal(std::vector<std::filesystem::path> paths) : paths_(std::move(paths)), contents_(read()) {}

  // Puts back each file that has changed since, and returns their paths. What it replaces goes into `evidence`, since
  // the change may have been a person's.
  [[nodiscard]] std::vector<std::filesystem::path> restore(const std::filesystem::path& evidence) const;

 private:
  [[nodiscard]] std::map<std::filesystem::path, std::string> read() const;

  std::vector<std::filesystem::path> paths_;
  std::map<std::filesystem::path, std::string> contents_;
};

}  // namespace assay
