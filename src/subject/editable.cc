#include "subject/editable.h"

#include <algorithm>
#include <sstream>

#include "base/error.h"
#include "base/files.h"
#include "base/lists.h"
#include "host/commands.h"
#include "subject/entry.h"
#include "subject/installer.h"
#include "subject/recipes.h"
#include "subject/source_tree.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

// By relative path. Empty where the folder is in no repository, or git tracks nothing in it.
std::vector<fs::path> files_known_to_git(const fs::path& folder) {
  if (output_of(git_command(folder, {"ls-files"})).value_or("").empty()) return {};
  std::istringstream names(
      output_of(git_command(folder, {"ls-files", "-z", "--cached", "--others", "--exclude-standard"})).value_or(""));
  std::vector<fs::path> files;
  for (std::string name; std::getline(names, name, '\0');) files.emplace_back(name);
  return files;
}

void copy_tree(const fs::path& from, const fs::path& to, const std::vector<fs::path>& left_out) {
  std::vector<fs::path> names = files_known_to_git(from);
  if (names.empty()) names = mapped(source_files(from), [](const auto& file) { return fs::path(file.first); });
  fs::create_directories(to);
  for (const fs::path& name : names) {
    const fs::file_status status = fs::symlink_status(from / name);
    const auto holds_it = [&](const fs::path& folder) { return is_within(from / name, folder); };
    if (std::ranges::any_of(left_out, holds_it) || std::ranges::count(name, "__pycache__") > 0) continue;
    // git lists a submodule by its folder.
    if (fs::is_directory(status)) copy_tree(from / name, to / name, left_out);
    if ((!fs::is_regular_file(status) && !fs::is_symlink(status)) || fs::exists(fs::symlink_status(to / name)))
      continue;
    fs::create_directories((to / name).parent_path());
    fs::copy(from / name, to / name, fs::copy_options::copy_symlinks);
  }
}

// Prints each folder that the interpreter imports from: its path, and those of the tree's packages, however it finds
// them.
constexpr const char* import_folders_script = R"(
import importlib.util, pathlib, sys
print(*sys.path, sep="\n")
top = pathlib.Path(sys.argv[1])
for each in {*top.glob("*/__init__.py"), *top.glob("*/*/__init__.py")}:
    spec = each.parent.name.isidentifier() and importlib.util.find_spec(each.parent.name)
    if spec and spec.origin and pathlib.Path(spec.origin).resolve() == each:
        print(each.parent.parent)
)";

// An editable installation or a PYTHONPATH would lead past the copy, to the user's own files.
void import_from_copy(Entry& entry, const fs::path& top, const fs::path& copy) {
  const bool is_users = entry.source == Source::python;
  std::string folders = entry.environment.contains("PYTHONPATH") ? entry.environment["PYTHONPATH"]
                        : is_users                               ? user_environment()["PYTHONPATH"]
                                                                 : "";
  const std::string kept = folders;
  if (is_users) {
    Invocation python{{entry.location, "-B", "-c", import_folders_script, top},
                      environment_of(entry, user_environment())};
    python.environment["PYTHONSAFEPATH"] = "1";
    folders = output_of(python).value_or("");
  }
  std::ranges::replace(folders, ':', '\n');
  std::istringstream lines(folders);
  std::string moved;
  for (std::string folder; std::getline(lines, folder);) {
    const fs::path own = folder.empty() ? fs::path() : fs::absolute(folder);
    // A virtual environment inside the tree is no part of the copy.
    if (const fs::path there = moved_path(own, top, copy); there != own && fs::exists(there))
      moved += there.string() + ":";
  }
  if (!moved.empty()) entry.environment["PYTHONPATH"] = kept.empty() ? moved.substr(0, moved.size() - 1) : moved + kept;
}

}  // namespace

fs::path own_folder(const Entry& entry) {
  if (entry.kernel) return entry.kernel->file.parent_path();
  if (entry.source == Source::path) return entry.location;
  if (entry.source == Source::command) return entry.folder;
  return entry.version.empty() ? entry.adapter.parent_path() : fs::path();
}

fs::path own_tree(const Subject& subject) {
  const fs::path folder = own_folder(*subject.entry);
  if (folder.empty()) return {};
  if (files_known_to_git(folder).empty()) return fs::weakly_canonical(folder);
  return fs::weakly_canonical(output_of(git_command(folder, {"rev-parse", "--show-toplevel"})).value_or(folder));
}

Entry moved_to_tree(Entry entry, const fs::path& top, const fs::path& tree) {
  const auto moved = [&](const fs::path& path) { return moved_path(path, top, tree); };
  if (entry.kernel) {
    entry.kernel = parse_function_name(moved(entry.kernel->file).string() + ":" + entry.kernel->function);
    return entry;
  }
  // An installation is remembered by the entry's folder.
  entry.folder = entry.source == Source::command ? moved(entry.folder) : tree;
  if (entry.source == Source::path) entry.location = moved(entry.location);
  if (const std::string old = entry.adapter; !old.empty() && entry.library.interface.ends_with(old)) {
    entry.adapter = moved(old);
    entry.library.interface.replace(entry.library.interface.size() - old.size(), old.size(), entry.adapter);
  }
  // The program itself may be an interpreter in a folder that git ignores.
  for (std::string& word : entry.command) word = fs::exists(moved(word)) ? moved(word).string() : word;
  return entry;
}

bool is_published(const Subject& subject) {
  return own_folder(*subject.entry).empty() && subject.entry->source != Source::git;
}

void copy_source(const Subject& subject, const fs::path& to, const std::vector<fs::path>& left_out) {
  const Entry& entry = *subject.entry;
  Installer installer(entry.name, true);
  if (const fs::path top = own_tree(subject); !top.empty()) {
    copy_tree(top, to, mapped(left_out, [](const fs::path& each) { return fs::weakly_canonical(fs::absolute(each)); }));
    if (!entry.kernel && entry.source == Source::path)
      apply_patches(entry.patches, moved_path(entry.location, top, to));
  } else if (entry.source == Source::git) {
    copy_tree(source_tree(entry, installer).folder, to, {});
  } else if (entry.library.worker == Library::julia) {
    throw InputError("{} comes only as a release, without patches", entry.library.name);
  } else {
    (entry.library.worker == Library::cargo ? copy_released_crates : copy_installed_package)(entry, to, installer);
    apply_patches(entry.patches, to);
  }
}

Subject built_from(Subject subject, const fs::path& top, const fs::path& copy, const std::vector<Patch>& patches) {
  Entry entry = *subject.entry;
  if (is_published(subject)) {
    entry.patches.insert(entry.patches.end(), patches.begin(), patches.end());
  } else if (!top.empty()) {
    entry = moved_to_tree(std::move(entry), top, copy);
    if (entry.kernel || entry.source != Source::path) import_from_copy(entry, top, copy);
  } else {
    entry.source = Source::path;
    entry.location = copy;
    entry.version.clear();
  }
  if (!entry.kernel && entry.source == Source::path) entry.patches.clear();
  subject.entry = std::make_shared<const Entry>(std::move(entry));
  return subject;
}

}  // namespace assay
