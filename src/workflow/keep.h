#pragma once

#include <filesystem>

#include "record/run.h"

namespace assay {

// Saves the run with its coverage and its Markdown report, says where on standard error, and returns the run's folder.
std::filesystem::path keep(Run& run, const std::filesystem::path& record);

}  // namespace assay
