#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace assay {

// The file's bytes. Throws an InputError that names the file.
std::string read_file(const std::filesystem::path& path);

// Creates the folder if needed. Readers see the old content or the new, never a part.
void write_file(const std::filesystem::path& path, std::string_view content);

// Makes a folder of these files, by relative path. It appears whole and on disk, or not at all. One that is there
// already is left as it is. Drafts that a kill left beside it are removed once they are a day old.
void publish_folder(const std::filesystem::path& folder, const std::map<std::string, std::string>& files);

// $ASSAY_CACHE, or `assay` under the user's cache directory.
std::filesystem::path cache_directory();

}  // namespace assay
