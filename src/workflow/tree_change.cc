#include "workflow/tree_change.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "base/files.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

bool is_file_or_link(const fs::path& path) {
  std::error_code absent;
  const fs::file_status status = fs::symlink_status(path, absent);
  return fs::is_regular_file(status) || fs::is_symlink(status);
}

std::string regular_text(const fs::path& path) {
  return is_file_or_link(path) && !fs::is_symlink(path) ? read_file(path) : "";
}

// All that git would keep of it.
std::string state_of_file(const fs::path& path) {
  if (!is_file_or_link(path)) return "";
  if (fs::is_symlink(path)) return "link " + fs::read_symlink(path).string();
  const bool is_executable = (fs::status(path).permissions() & fs::perms::owner_exec) != fs::perms::none;
  return (is_executable ? "program " : "file ") + read_file(path);
}

bool matches_pattern(std::string pattern, const std::string& file) {
  while (pattern.ends_with('/')) pattern.pop_back();
  const bool is_anywhere = pattern.starts_with("**/") || pattern.find('/') == std::string::npos;
  pattern.erase(0, pattern.starts_with("**/") ? 3 : pattern.starts_with("./") ? 2 : pattern.starts_with('/') ? 1 : 0);
  // `a/**/b` also names `a/b`.
  for (std::size_t at = pattern.find("/**/"); at != std::string::npos; at = pattern.find("/**/", at + 1)) {
    if (matches_pattern((is_anywhere ? "**/" : "/") + std::string(pattern).erase(at, 3), file)) return true;
  }
  for (std::size_t start = 0; start != std::string::npos;) {
    if (fnmatch(pattern.c_str(), file.c_str() + start, FNM_LEADING_DIR) == 0) return true;
    start = is_anywhere ? file.find('/', start) : std::string::npos;
    if (start != std::string::npos) ++start;
  }
  return false;
}

}  // namespace

bool TreeChange::was_there(const std::string& file) const { return is_file_or_link(base / file); }
bool TreeChange::is_there(const std::string& file) const { return is_file_or_link(head / file); }
std::string TreeChange::text_before(const std::string& file) const { return regular_text(base / file); }
std::string TreeChange::text_after(const std::string& file) const { return regular_text(head / file); }

std::set<std::string> files_below(const fs::path& top) {
  std::set<std::string> names;
  for (const fs::path& path : fs::recursive_directory_iterator(top)) {
    if (is_file_or_link(path)) names.insert(path.lexically_relative(top));
  }
  return names;
}

TreeChange change_between(const fs::path& base, const fs::path& head) {
  std::set<std::string> names = files_below(base);
  names.merge(files_below(head));
  std::erase_if(names,
                [&](const std::string& name) { return state_of_file(base / name) == state_of_file(head / name); });
  return {base, head, {names.begin(), names.end()}};
}

void mirror_tree(const fs::path& from, const fs::path& to) {
  fs::create_directories(to);
  const TreeChange change = change_between(to, from);
  for (const std::string& file : change.files) {
    if (change.was_there(file)) fs::remove(to / file);
  }
  for (const std::string& file : change.files) {
    if (!change.is_there(file)) continue;
    fs::create_directories((to / file).parent_path());
    fs::remove_all(to / file);
    fs::copy(from / file, to / file, fs::copy_options::copy_symlinks);
  }
}

bool matches_any(const std::vector<std::string>& patterns, const std::string& file) {
  return std::ranges::any_of(patterns, [&](const std::string& each) { return matches_pattern(each, file); });
}

}  // namespace assay
