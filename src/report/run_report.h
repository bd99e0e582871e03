#pragma once

#include <filesystem>
#include <string>

#include "record/digest.h"

namespace assay {

// The run's report.md. It leads with what is wrong and what is slow.
std::string run_markdown(const RunData& run);

// For a terminal, the failures of its cases with their evidence, and the count of each grade.
std::string run_text(const RunData& run);

// For a terminal, the findings of a run that has a search, by group. `folder` is the run's.
std::string search_text(const RunData& run, const std::filesystem::path& folder);

}  // namespace assay
