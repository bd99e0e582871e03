#pragma once

#include <filesystem>
#include <string>

namespace assay {

// In lower case, since some systems save CASE.JSON.
std::string extension_of(const std::filesystem::path& file);

}  // namespace assay
