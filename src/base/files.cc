#include "base/files.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>

#include "base/error.h"

namespace assay {
namespace fs = std::filesystem;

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
  const fs::path partial = path.parent_path() / fmt::format(".{}.{}.partial", path.filename().string(), gettid());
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

}  // namespace assay
