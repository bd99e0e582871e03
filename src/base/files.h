#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace assay {

// The file's bytes. Throws an InputError that names the file.
std::string read_file(const std::filesystem::path& path);

// Writes the file atomically: readers see the old content or the new, never a part. Creates its folder if needed.
void write_file(const std::filesystem::path& path, std::string_view content);

// Makes a folder of these files, by relative path. It appears whole and on disk, or not at all. One that is there
// already is left as it is. Drafts that a kill left beside it are removed once they are a day old.
void publish_folder(const std::filesystem::path& folder, const std::map<std::string, std::string>& files);

// $ASSAY_CACHE, or `assay` under the user's cache directory.
std::filesystem::path cache_directory();

// As `write_file`, for a file that the user named. It writes through a symbolic link, into a device or a pipe, and
// keeps an existing file's permissions.
void write_output(const std::filesystem::path& path, std::string_view content);

// Whether the path is that folder or lies below it, going by their names alone.
bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder);

// The same place below `to`, for an absolute path below the canonical folder `from`. Any other stays as it is.
std::filesystem::path moved_path(const std::filesystem::path& path, const std::filesystem::path& from,
                                 const std::filesystem::path& to);

// The file's extension in lower case, since some systems save CASE.JSON.
std::string extension_of(const std::filesystem::path& file);

}  // namespace assay
