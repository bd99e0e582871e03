#pragma once

#include <string>

#include "base/json_fwd.h"

namespace assay {

// Each of these derives from the raw series of `run_study` alone.

// Counts by strategy and validator, the paired tests, and the runs in which every bug was caught.
Json study_summary(const Json& series);
std::string study_markdown(const Json& series);
// The share of each kernel's cases that failed, by strategy, under both validators.
std::string study_heat_map(const Json& series);

constexpr const char* heat_map_file = "heat-map.svg";

}  // namespace assay
