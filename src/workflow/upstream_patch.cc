#include "workflow/upstream_patch.h"

#include <cstdlib>
#include <memory>

#include "base/error.h"
#include "base/files.h"
#include "base/installation.h"
#include "host/commands.h"
#include "subject/source_tree.h"

namespace assay {
namespace fs = std::filesystem;

UpstreamPatch::UpstreamPatch(fs::path checkout, const std::string& project, const std::string& landmark)
    : checkout_(std::move(checkout)) {
  if (!fs::exists(checkout_ / landmark))
    throw InputError("{} is no checkout of {}: it lacks {}", checkout_.string(), project, landmark);
}

std::string UpstreamPatch::content_of(const std::string& file) const {
  if (const auto changed = files_.find(file); changed != files_.end()) return changed->second;
  return fs::exists(checkout_ / file) ? read_file(checkout_ / file) : "";
}

void UpstreamPatch::write_template(const std::string& file, const std::string& name) {
  write(file, read_file(installation().resources / "templates" / "upstream" / name));
}

void UpstreamPatch::insert(const std::string& file, const std::vector<std::string>& marks, const std::string& lines) {
  std::string text = content_of(file);
  if (text.find(lines) != std::string::npos) return;
  std::size_t at = 0;
  for (const std::string& mark : marks) {
    at = text.find(mark, at);
    if (at == std::string::npos)
      throw InputError("{} has no '{}', so assay cannot wire that version of it", (checkout_ / file).string(), mark);
  }
  write(file, text.insert(text.find('\n', at) + 1, lines));
}

std::string UpstreamPatch::diff() const {
  std::string name = fs::temp_directory_path() / "assay-patch-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw RunError("cannot make a folder for the patch in {}", name);
  const auto remove = [](const std::string* path) {
    std::error_code ignored;
    fs::remove_all(*path, ignored);
  };
  const std::unique_ptr<std::string, decltype(remove)> removal(&name, remove);
  const fs::path folder = name;
  for (const auto& [file, content] : files_) {
    if (fs::exists(checkout_ / file)) write_file(folder / "a" / file, read_file(checkout_ / file));
    write_file(folder / "b" / file, content);
  }
  for (const char* side : {"a", "b"}) fs::create_directories(folder / side);
  Invocation comparing =
      git_command(folder, {"diff", "--no-index", "--no-prefix", "--no-renames", "--binary", "a", "b"});
  // The user's settings must not change the format.
  comparing.environment["GIT_CONFIG_GLOBAL"] = comparing.environment["GIT_CONFIG_SYSTEM"] = "/dev/null";
  Finished done = run_to_end(comparing);
  if (!done.errors.empty()) throw RunError("cannot make the patch: {}", last_lines(done.errors, 1));
  return std::move(done.output);
}

}  // namespace assay
