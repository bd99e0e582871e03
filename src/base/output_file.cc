#include "base/output_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <fstream>

#include "base/error.h"
#include "base/files.h"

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

}  // namespace assay
