#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace assay {

// Changes to a checkout of another project, which is only read. Paths are relative to its top.
class UpstreamPatch {
 public:
  // Throws an InputError unless the checkout has the file `landmark`, by which `project` is known.
  UpstreamPatch(std::filesystem::path checkout, const std::string& project, const std::string& landmark);

  // With the changes so far. Empty for a file that is not there.
  [[nodiscard]] std::string content_of(const std::string& file) const;
  void write(const std::string& file, std::string content) { files_[file] = std::move(content); }
  // Adds a file of templates/upstream as it is.
  void write_template(const std::string& file, const std::string& name);
  // Puts the lines after the one that is reached by finding each mark in turn, unless the file has them already. Throws
  // an InputError if a mark is missing.
  void insert(const std::string& file, const std::vector<std::string>& marks, const std::string& lines);

  // What `git apply` takes. It is empty if nothing changes.
  [[nodiscard]] std::string diff() const;

 private:
  std::filesystem::path checkout_;
  std::map<std::string, std::string> files_;
};

}  // namespace assay
