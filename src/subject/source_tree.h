#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "subject/entry.h"
#include "subject/installer.h"

namespace assay {

// A library's source on disk.
struct SourceTree {
  std::filesystem::path folder;
  // Empty outside a git repository.
  std::string commit;
  bool dirty = false;
  // Changes whenever the source does.
  std::string fingerprint;
};

// git with these arguments, which neither prompts nor writes to a tree that it only reads.
Invocation git_command(const std::filesystem::path& folder, std::vector<std::string> arguments);
// The revision's full hash. Nothing if the repository lacks it.
std::optional<std::string> commit_of(const std::filesystem::path& repository, const std::string& revision);

// The working tree of a `path` entry, or a checkout in the cache for a `git` entry. For an entry with patches it is
// a patched copy of that tree.
SourceTree source_tree(const Entry& entry, Installer& installer);

// A checkout in the cache of the default branch of any repository. `name` appears in messages and in the folder's name.
SourceTree fetch_repository(const std::string& name, const std::string& url);

// The files below a folder, by relative path, less hidden ones and the outputs of builds.
std::map<std::string, std::filesystem::path> source_files(const std::filesystem::path& folder);
// A hash of the relative paths and contents of the `source_files`.
std::string source_hash(const std::filesystem::path& folder);

}  // namespace assay
