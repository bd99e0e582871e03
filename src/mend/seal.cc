#include "mend/seal.h"

#include "base/files.h"
#include "workflow/tree_change.h"

namespace assay {
namespace fs = std::filesystem;

std::map<fs::path, std::string> Seal::read() const {
  std::map<fs::path, std::string> contents;
  for (const fs::path& path : paths_) {
    std::vector<fs::path> files{path};
    for (const std::string& name : fs::is_directory(path) ? files_below(path) : std::set<std::string>())
      files.push_back(path / name);
    for (const fs::path& file : files) {
      if (fs::is_regular_file(file)) contents[file] = read_file(file);
    }
  }
  return contents;
}

std::vector<fs::path> Seal::restore(const fs::path& evidence) const {
  const std::map<fs::path, std::string> now = read();
  std::vector<fs::path> changed;
  for (const auto& [file, content] : now) {
    if (contents_.contains(file) && contents_.at(file) == content) continue;
    changed.push_back(file);
    write_file(evidence / file.filename(), content);
    if (!contents_.contains(file)) fs::remove(file);
  }
  for (const auto& [file, content] : contents_) {
    if (!now.contains(file)) changed.push_back(file);
    if (!now.contains(file) || now.at(file) != content) write_output(file, content);
  }
  return changed;
}

}  // namespace assay
