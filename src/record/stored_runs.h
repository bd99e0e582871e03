#pragma once

#include <filesystem>
#include <vector>

#include "base/json_fwd.h"

namespace assay {

// The folders of a record's runs, oldest first. Throws an InputError where there is no record.
std::vector<std::filesystem::path> run_folders(const std::filesystem::path& record);

// Throws an InputError for a run that is damaged, or in a newer format.
Json read_run(const std::filesystem::path& folder);

}  // namespace assay
