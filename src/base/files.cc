#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cctype>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>
#include <system_error>

#include "base/error.h"

namespace assay {
namespace fs = std::filesystem;

namespace {

// Null unless the path is the file behind standard output or standard error.
std::FILE* own_stream(const fs::path& path) {
  struct stat named{};
  if (stat(path.c_str(), &named) != 0) return nullptr;
  for (std::FILE* stream : {stdout, stderr}) {
    struct stat open{};
    if (fstat(fileno(stream), &open) == 0 && named.st_dev == open.st_dev && named.st_ino == open.st_ino) return stream;
  }
  return nullptr;
}

}  // namespace

std::string read_file(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) throw InputError("{}: is a folder, not a file", path.string());
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError("{}: {}", path.string(), std::generic_category().message(errno));
  std::ostringstream content;
  content << file.rdbuf();
  return std::move(content).str();
}

void write_file(const fs::path& path, std::string_view content) {
  std::error_code error;
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
  const fs::path partial =
      path.parent_path() / fmt::format(".{}.{}.partial", path.filename().string(), syscall(SYS_gettid));
  if (!error) {
    std::ofstream file(partial, std::ios::binary);
    file << content;
    file.close();
    if (!file) error = std::error_code(errno, std::generic_category());
  }
  if (!error) fs::rename(partial, path, error);
  if (error) {
    std::error_code ignored;
    fs::remove(partial, ignored);
    throw RunError("cannot write {}: {}", path.string(), error.message());
  }
}

void publish_folder(const fs::path& folder, const std::map<std::string, std::string>& files) {
  constexpr std::string_view draft_prefix = ".assay-draft-";
  std::error_code ignored;
  for (const fs::directory_entry& each : fs::directory_iterator(folder.parent_path(), ignored)) {
    if (each.path().filename().string().starts_with(draft_prefix) &&
        each.last_write_time(ignored) < fs::file_time_type::clock::now() - std::chrono::days(1))
      fs::remove_all(each, ignored);
  }
  // Machines that share the folder may have equal process ids.
  const fs::path draft =
      folder.parent_path() / fmt::format("{}{:x}-{}", draft_prefix, std::random_device()(), getpid());
  try {
    for (const auto& [name, content] : files) write_file(draft / name, content);
    // Otherwise a loss of power could leave the new name with empty files.
    const int held = open(draft.c_str(), O_RDONLY | O_CLOEXEC);
    std::error_code error(syncfs(held) == 0 ? 0 : errno, std::generic_category());
    close(held);
    if (!error) fs::rename(draft, folder, error);
    if (error && !fs::exists(folder)) throw RunError("cannot write {}: {}", folder.string(), error.message());
  } catch (const RunError&) {
    fs::remove_all(draft, ignored);
    throw;
  }
  fs::remove_all(draft, ignored);
}

fs::path cache_directory() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return fs::path(value != nullptr ? value : "");
  };
  if (const fs::path chosen = variable("ASSAY_CACHE"); !chosen.empty()) return fs::absolute(chosen);
  if (const fs::path shared = variable("XDG_CACHE_HOME"); !shared.empty()) return shared / "assay";
  if (const fs::path home = variable("HOME"); !home.empty()) return home / ".cache" / "assay";
  throw RunError("no cache directory: set ASSAY_CACHE or HOME");
}

void write_output(const fs::path& path, std::string_view content) {
  // Replacing such a file would lose all else that is printed.
  if (std::FILE* stream = own_stream(path)) return fmt::print(stream, "{}", content);
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (!fs::status_known(status)) throw RunError("cannot write {}: {}", path.string(), error.message());
  if (fs::is_other(status)) {
    if (std::ofstream(path, std::ios::binary) << content << std::flush) return;
    throw RunError("cannot write {}: {}", path.string(), std::generic_category().message(errno));
  }
  // `canonical` would refuse a link to a file that is yet to be made.
  fs::path target = path;
  while (fs::is_symlink(target, error)) target = target.parent_path() / fs::read_symlink(target);
  write_file(target, content);
  if (fs::exists(status)) fs::permissions(target, status.permissions(), error);
}

bool is_within(const fs::path& path, const fs::path& folder) {
  const fs::path rest = path.lexically_relative(folder);
  return !rest.empty() && *rest.begin() != "..";
}

fs::path moved_path(const fs::path& path, const fs::path& from, const fs::path& to) {
  if (!path.is_absolute() || !is_within(fs::weakly_canonical(path), from)) return path;
  return (to / fs::weakly_canonical(path).lexically_relative(from)).lexically_normal();
}

std::string extension_of(const fs::path& file) {
  std::string extension = file.extension();
  std::ranges::transform(extension, extension.begin(), [](unsigned char c) { return std::tolower(c); });
  return extension;
}

}  // namespace assay
