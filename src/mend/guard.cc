#include "mend/guard.h"

#include <algorithm>
#include <sstream>

#include "base/files.h"
#include "mend/job.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

// The top-level statements of a Python file that bind the name, with their decorators and bodies.
std::string python_definition(const std::string& text, const std::string& name) {
  std::string found;
  std::string decorators;
  bool is_inside = false;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.find_first_not_of(" \t\r") == std::string::npos || line.starts_with('#')) continue;
    if (line.starts_with('@')) {
      decorators += line;
      continue;
    }
    if (std::string_view(" \t)]").find(line[0]) == std::string_view::npos) {
      const auto starts = {"def " + name + "(", "class " + name + "(", "class " + name + ":", name + " =", name + "="};
      is_inside = std::ranges::any_of(starts, [&](const std::string& start) { return line.starts_with(start); });
    }
    if (is_inside) found += decorators + line + "\n";
    decorators.clear();
  }
  return found;
}

// Rust keeps unit tests at the end of the source. More may be added after them.
bool edits_rust_tests(const TreeChange& change, const std::string& file) {
  const std::string before = change.text_before(file);
  const std::size_t start = before.find("\nmod tests {");
  const std::size_t end = before.find("\n}", start);
  return extension_of(file) == ".rs" && end != std::string::npos &&
         change.text_after(file).find(before.substr(start, end - start)) == std::string::npos;
}

bool is_old_test(const TreeChange& change, const std::string& file, const Guarded& guarded) {
  std::vector<std::string> patterns{"tests",     "test",     "test_*",  "*_test.*",
                                    "*_tests.*", "tests.rs", "benches", "benchmarks"};
  patterns.insert(patterns.end(), guarded.tests.begin(), guarded.tests.end());
  // Where a kernel lies in such a folder, so do its helpers.
  std::erase_if(patterns, [&](const std::string& pattern) {
    return std::ranges::any_of(guarded.kernels,
                               [&](const fs::path& each) { return matches_any({pattern}, each.parent_path()); });
  });
  if (!change.was_there(file) || std::ranges::count(guarded.kernels, file) > 0) return false;
  return matches_any(patterns, file) || edits_rust_tests(change, file);
}

// Empty where the change to this file is allowed.
std::string objection_to_file(const TreeChange& change, const std::string& file, const Guarded& guarded) {
  if (matches_any({"waivers.toml"}, file)) return "it holds waivers, which are the maintainer's to give";
  if (matches_any({"assay-gate.toml"}, file)) return "it is the gate's policy";
  const auto holds_it = [&](const std::string& path) { return is_within(file, path); };
  if (matches_any({"assay.toml", "assay-mend.toml", "assay-record"}, file) ||
      std::ranges::any_of(guarded.paths, holds_it))
    return "it is part of the record, the policy or the settings that the checks read";
  if (matches_any({"conftest.py", "pytest.ini", "tox.ini", "/.github", "/.ci", "/.gitlab-ci.yml"}, file))
    return "it decides which tests run";
  for (const FunctionName& each : guarded.definitions) {
    const bool is_shared = std::ranges::count(guarded.kernels, file) > 0;
    if (each.file == file && (!is_shared || python_definition(change.text_before(file), each.function) !=
                                                python_definition(change.text_after(file), each.function)))
      return fmt::format("it changes {}, the reference that the kernel is checked against", each.function);
  }
  if (is_old_test(change, file, guarded))
    return "it edits a test; leave those as they are, and add new ones in new files";
  if (fs::is_symlink(change.head / file)) return "it is a symbolic link, whose target is no part of the patch";
  return "";
}

}  // namespace

std::vector<GateItem> guard_items(const TreeChange& change, const Guarded& guarded) {
  if (change.files.empty()) return {{stage::guard, "the patch", GateItem::blocked, "it changes nothing"}};
  std::vector<GateItem> items;
  for (const std::string& file : change.files) {
    if (std::string objection = objection_to_file(change, file, guarded); !objection.empty())
      items.push_back({stage::guard, file, GateItem::blocked, std::move(objection)});
  }
  if (items.empty())
    items.push_back({stage::guard, "the patch", GateItem::passed, "it touches no check, policy, waiver or record"});
  return items;
}

}  // namespace assay
