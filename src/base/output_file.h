#pragma once

#include <filesystem>
#include <string_view>

namespace assay {

// As `write_file`, for a file that the user named. It writes through a symbolic link, into a device or a pipe, and
// keeps an existing file's permissions.
void write_output(const std::filesystem::path& path, std::string_view content);

}  // namespace assay
