#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace assay {

// The difference between two copies of a source tree.
struct TreeChange {
  std::filesystem::path base;
  std::filesystem::path head;
  // The relative paths of the files that were added, removed or edited, in order.
  std::vector<std::string> files;

  [[nodiscard]] bool was_there(const std::string& file) const;
  [[nodiscard]] bool is_there(const std::string& file) const;
  // Each is empty where that side has no such regular file.
  [[nodiscard]] std::string text_before(const std::string& file) const;
  [[nodiscard]] std::string text_after(const std::string& file) const;
};

// The relative paths of the files and links below a folder.
std::set<std::string> files_below(const std::filesystem::path& top);

TreeChange change_between(const std::filesystem::path& base, const std::filesystem::path& head);

// Makes `to` a copy of `from`. A file that is already the same keeps its date, so that a build there redoes little.
void mirror_tree(const std::filesystem::path& from, const std::filesystem::path& to);

// Whether a pattern names the file or one of its folders. `*` stands for any text, slashes included. As in .gitignore,
// a pattern with no slash before its end, or one that starts with `**/`, holds at any depth.
bool matches_any(const std::vector<std::string>& patterns, const std::string& file);

}  // namespace assay
