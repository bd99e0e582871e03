#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace assay {

// The file's bytes. Throws an InputError that names the file.
std::string read_file(const std::filesystem::path& path);

// Creates the folder if needed. Readers see the old content or the new, never a part.
void write_file(const std::filesystem::path& path, std::string_view content);

// $ASSAY_CACHE, or `assay` under the user's cache directory.
std::filesystem::path cache_directory();

}  // namespace assay
