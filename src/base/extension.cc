#include "base/extension.h"

#include <algorithm>
#include <cctype>

namespace assay {

std::string extension_of(const std::filesystem::path& file) {
  std::string extension = file.extension();
  std::ranges::transform(extension, extension.begin(), [](unsigned char c) { return std::tolower(c); });
  return extension;
}

}  // namespace assay
