#pragma once

#include <filesystem>

#include "report/history.h"

namespace assay {

// Writes the site into a folder that is new, empty or an earlier site, and returns the number of pages.
int write_dashboard(const History& history, const std::filesystem::path& folder);

}  // namespace assay
