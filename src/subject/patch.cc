#include "subject/patch.h"

#include <ranges>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "host/commands.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

// Inside a repository, git would skip in silence the paths that lie outside the current folder.
Invocation git_apply(const std::vector<std::string>& options, const Patch& patch, const fs::path& folder) {
  Invocation git{{"git", "apply", "--unidiff-zero"}, installer_environment(), folder};
  git.arguments.insert(git.arguments.end(), options.begin(), options.end());
  git.arguments.insert(git.arguments.end(), {"--", patch.file});
  git.environment["GIT_DIR"] = "/dev/null";
  return git;
}

}  // namespace

std::string Patch::hash() const { return content_hash(read_file(file)); }

std::string patches_key(const std::vector<Patch>& patches) {
  std::string key;
  for (const Patch& patch : patches) key += patch.hash();
  return key;
}

std::set<fs::path> patched_files(const std::vector<Patch>& patches) {
  std::set<fs::path> files;
  for (const Patch& patch : patches) {
    const std::optional<std::string> listing = output_of(git_apply({"--numstat", "-z"}, patch, "/"));
    if (!listing) throw RunError("{} is not a unified diff in UTF-8", patch.file.string());
    for (const auto entry : std::views::split(*listing, '\0')) {
      const std::string_view line(entry.begin(), entry.end());
      const fs::path file = fs::path(line.substr(line.rfind('\t') + 1)).lexically_normal();
      if (file.empty()) continue;
      if (file.is_absolute() || *file.begin() == "..")
        throw RunError("{} changes {}, which lies outside the library", patch.file.string(), file.string());
      files.insert(file);
    }
  }
  return files;
}

void apply_patches(const std::vector<Patch>& patches, const fs::path& folder) {
  constexpr int lines_shown = 15;
  for (const Patch& patch : patches) {
    const Finished git = run_to_end(git_apply({"--verbose"}, patch, folder));
    if (!git.ending.success)
      throw RunError("applying {} failed:\n{}", patch.file.filename().string(), last_lines(git.errors, lines_shown));
  }
}

}  // namespace assay
