#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "fault/history.h"

// A regression entry is the workload of a gap as a case file, for the gate to time from then on.
namespace assay {

// ID.json by its name, and ID.safetensors where the inputs are large.
std::map<std::string, std::string> regression_entry(const History& history, const TrackedFinding& gap);

// The paths of the entries in a folder, in order. Throws an InputError if that is no folder.
std::vector<std::string> regression_entries(const std::filesystem::path& folder);

}  // namespace assay
