#include "subject/source_tree.h"

#include <algorithm>
#include <array>
#include <sstream>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "host/commands.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

// What assay reads and writes in a tree that it is run from. None of it is an edit of the library.
constexpr std::array<std::string_view, 4> own_names{"assay.toml", "assay-gate.toml", "assay-record", "assay-report"};

std::vector<std::string> without_own_files(std::vector<std::string> arguments, const std::string& scope) {
  arguments.insert(arguments.end(), {"--", scope});
  for (const std::string_view name : own_names) arguments.push_back(fmt::format(":(exclude){}", name));
  return arguments;
}

std::string file_hash(const std::string& name, const fs::path& path) {
  return content_hash(name) + (fs::is_regular_file(path) ? content_hash(read_file(path)) : "");
}

SourceTree working_tree(const fs::path& folder) {
  if (!fs::is_directory(folder)) throw RunError("{} is not a folder", folder.string());
  const auto commit = commit_of(folder, "HEAD");
  const auto ask = [&](const std::vector<std::string>& arguments) {
    const auto output = output_of(git_command(folder, arguments));
    if (!output) throw RunError("'git {}' fails in {}", arguments[0], folder.string());
    return *output;
  };
  // A folder that merely lies inside some repository does not have its commit.
  if (!commit || ask({"ls-files"}).empty()) return {.folder = folder, .fingerprint = source_hash(folder)};

  std::string changes =
      ask(without_own_files({"diff", "--no-ext-diff", "--no-textconv", "--binary", "--submodule=diff", "HEAD"}, ":/"));
  std::istringstream untracked(ask(without_own_files({"ls-files", "-z", "--others", "--exclude-standard"}, ".")));
  for (std::string name; std::getline(untracked, name, '\0');) changes += file_hash(name, folder / name);
  const std::string place = ask({"rev-parse", "--show-prefix"});
  return {folder, *commit, !changes.empty(), content_hash(*commit + place + changes)};
}

// A branch or a tag can move, so only a commit that is already here spares the fetch.
std::string fetch_commit(const Entry& entry, const fs::path& mirror, Installer& installer) {
  const std::string& revision = entry.version;
  if (const auto known = commit_of(mirror, revision);
      known && (known->starts_with(revision) || !installer.may_install())) {
    return *known;
  }
  const Descriptor held = installer.lock(mirror);
  const std::string doing = "fetching " + revision;
  installer.run(doing, git_command({}, {"init", "--quiet", "--bare", mirror}));
  installer.run(doing, git_command(mirror, {"fetch", "--prune", "--", entry.location, "+refs/heads/*:refs/heads/*",
                                            "+refs/tags/*:refs/tags/*", "+HEAD:refs/heads/assay-default"}));
  installer.run(doing, git_command(mirror, {"symbolic-ref", "HEAD", "refs/heads/assay-default"}));
  if (const auto found = commit_of(mirror, revision)) return *found;
  // A pull request's head, or a commit that is on no branch.
  installer.run(doing, git_command(mirror, {"fetch", "--", entry.location, revision}));
  if (const auto found = commit_of(mirror, "FETCH_HEAD")) return *found;
  throw RunError("'{}' is not a commit", revision);
}

SourceTree checkout(const Entry& entry, Installer& installer) {
  const fs::path mirror = keyed_folder("repositories", entry.library.name, entry.location);
  const std::string commit = fetch_commit(entry, mirror, installer);
  const fs::path holder = keyed_folder("checkouts", entry.library.name, commit);
  const fs::path folder = holder / "source";
  installer.provide(holder, [&] {
    const std::string doing = "checking out " + commit;
    installer.run(doing, git_command({}, {"clone", "--no-checkout", mirror, folder}));
    installer.run(doing, git_command(folder, {"checkout", "--detach", commit}));
    // Submodules may be named relative to the origin.
    installer.run(doing, git_command(folder, {"remote", "set-url", "origin", entry.location}));
    installer.run(doing, git_command(folder, {"submodule", "update", "--init", "--recursive"}));
  });
  return {.folder = folder, .commit = commit, .fingerprint = commit};
}

}  // namespace

Invocation git_command(const fs::path& folder, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "git");
  Invocation invocation{std::move(arguments), installer_environment(), folder};
  invocation.environment["GIT_TERMINAL_PROMPT"] = "0";
  invocation.environment["GIT_OPTIONAL_LOCKS"] = "0";
  return invocation;
}

std::optional<std::string> commit_of(const fs::path& repository, const std::string& revision) {
  if (!fs::exists(repository)) return std::nullopt;
  return output_of(git_command(repository, {"rev-parse", "--verify", "--quiet", revision + "^{commit}"}));
}

SourceTree source_tree(const Entry& entry, Installer& installer) {
  SourceTree tree =
      entry.source == Source::git ? checkout(entry, installer) : working_tree(fs::weakly_canonical(entry.location));
  if (entry.patches.empty()) return tree;
  tree.fingerprint += patches_key(entry.patches);
  const fs::path holder = keyed_folder("checkouts", entry.library.name + "-patched", tree.fingerprint);
  installer.provide(holder, [&] {
    fs::create_directories(holder / "source");
    for (const fs::directory_entry& each : fs::directory_iterator(tree.folder)) {
      if (each.path().filename() == "target" || each.path().filename() == "build") continue;
      fs::copy(each, holder / "source" / each.path().filename(),
               fs::copy_options::recursive | fs::copy_options::copy_symlinks);
    }
    apply_patches(entry.patches, holder / "source");
  });
  tree.folder = holder / "source";
  return tree;
}

SourceTree fetch_repository(const std::string& name, const std::string& url) {
  Entry entry;
  entry.library.name = name;
  entry.location = url;
  entry.version = "HEAD";
  Installer installer(name, true);
  return checkout(entry, installer);
}

std::map<std::string, fs::path> source_files(const fs::path& folder) {
  std::map<std::string, fs::path> files;
  for (fs::recursive_directory_iterator each(folder), end; each != end; ++each) {
    const std::string name = each->path().filename();
    const bool is_output =
        name == "__pycache__" || name.ends_with(".egg-info") ||
        (each.depth() == 0 && (name == "target" || name == "build" || std::ranges::count(own_names, name) > 0));
    if (name.starts_with('.') || is_output) {
      each.disable_recursion_pending();
    } else if (each->is_regular_file()) {
      files[each->path().lexically_relative(folder)] = each->path();
    }
  }
  return files;
}

std::string source_hash(const fs::path& folder) {
  std::string hashes;
  for (const auto& [name, path] : source_files(folder)) hashes += file_hash(name, path);
  return content_hash(hashes);
}

}  // namespace assay
