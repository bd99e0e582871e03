#include "mend/workbench.h"

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "host/commands.h"
#include "subject/editable.h"
#include "subject/source_tree.h"
#include "workflow/tree_change.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

// Git must take every byte as it is, and leave out what running the code drops into a tree.
void start_repository(const fs::path& tree, const fs::path& git_folder) {
  const Environment place{{"GIT_DIR", git_folder}, {"GIT_WORK_TREE", tree}};
  plain_git(tree, {"init", "--quiet", "--template="}, place);
  write_file(git_folder / "info/attributes", "* -text -filter -ident -working-tree-encoding !diff\n");
  write_file(git_folder / "info/exclude",
             "__pycache__/\n.pytest_cache/\n.mypy_cache/\n.ruff_cache/\n.hypothesis/\n*.orig\n*.rej\ntarget/\n");
  plain_git(tree, {"add", "--all", "--force"}, place);
  plain_git(tree, {"commit", "--quiet", "--allow-empty", "--message=The source as assay found it"}, place);
}

}  // namespace

std::string plain_git(const fs::path& folder, std::vector<std::string> arguments, const Environment& more) {
  const std::string verb = arguments.at(0);
  arguments.insert(arguments.begin(), {"-c", "core.hooksPath=/dev/null", "-c", "gc.auto=0", "-c", "user.name=assay",
                                       "-c", "user.email=", "-c", "safe.directory=*"});
  Invocation git = git_command(folder, std::move(arguments));
  git.environment.insert({{"GIT_CONFIG_GLOBAL", "/dev/null"}, {"GIT_CONFIG_NOSYSTEM", "1"}});
  for (const auto& [name, value] : more) git.environment[name] = value;
  Finished finished = run_to_end(git);
  if (!finished.ending.success)
    throw RunError("'git {}' fails in {}", verb, folder.string() + ": " + last_lines(finished.errors, 3));
  return std::move(finished.output);
}

Workbench::Workbench(const Subject& subject, const fs::path& record, std::vector<Patch> patches)
    : top_(own_tree(subject)), patches_(std::move(patches)) {
  copy_source(subject, source(), {record / "runs", record / "programs", record / "mending", record / "filed"});
}

std::string Workbench::fingerprint() const {
  std::string hashes = patches_key(patches_);
  for (const std::string& file : files_below(source()))
    hashes += content_hash(file) + (fs::is_symlink(source() / file) ? "" : content_hash(read_file(source() / file)));
  return content_hash(hashes);
}

fs::path Workbench::new_path(const std::string& name) { return scratch_.path() / fmt::format("{}-{}", name, ++paths_); }

void Workbench::fill(const fs::path& tree) const {
  mirror_tree(source(), tree);
  apply_patches(patches_, tree);
}

void Workbench::check_out(const fs::path& tree) {
  fill(tree);
  start_repository(tree, tree / ".git");
  plain_git(tree, {"config", "user.name", "worker"});
  plain_git(tree, {"config", "user.email", "worker@localhost"});
}

std::string Workbench::diff_of(const fs::path& tree) {
  const fs::path folder = new_path("diff");
  fill(folder / "tree");
  start_repository(folder / "tree", folder / "git");
  const Environment place{{"GIT_DIR", folder / "git"}, {"GIT_WORK_TREE", tree}};
  plain_git(tree, {"add", "--all"}, place);
  std::string diff = plain_git(tree, {"diff", "--cached", "--binary", "--no-renames", "--no-ext-diff", "HEAD"}, place);
  fs::remove_all(folder);
  return diff;
}

}  // namespace assay
