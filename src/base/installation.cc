#include "base/installation.h"

#include <cstdlib>

#include "base/build_info.h"

namespace assay {
namespace fs = std::filesystem;

// The variables come from python/assay/__main__.py.
const Installation& installation() {
  static const Installation found = []() -> Installation {
    const char* package = std::getenv("ASSAY_PACKAGE");
    const char* python = std::getenv("ASSAY_PACKAGE_PYTHON");
    if (package == nullptr || python == nullptr) return {built_root(), std::string(built_python()), built_packages()};
    return {fs::path(package) / "share", python, fs::path(package).parent_path()};
  }();
  return found;
}

bool is_installed_beside(const std::string& library) {
  const char* names = std::getenv("ASSAY_PACKAGE_LIBRARIES");
  return names != nullptr && ("," + std::string(names) + ",").find("," + library + ",") != std::string::npos;
}

}  // namespace assay
