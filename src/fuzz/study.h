#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "record/run.h"

namespace assay {

// As in the paper, a run is eight cases from one seed.
constexpr int cases_per_run = 8;
constexpr const char* own_strategy = "assay";
constexpr const char* baseline_strategy = "fixed_allclose";

struct StudyOptions {
  // Of each kernel under each of the paper's strategies, and under ours.
  int runs = 10;
  int own_runs = 100;
  // Empty for all.
  std::vector<std::string> kernels;
  std::uint64_t seed = 0;
};

// Runs the kernels of studies/kernels.toml under every strategy, and returns the raw outcomes (docs/fuzzing.md).
Json run_study(const StudyOptions& options, Run& run);

}  // namespace assay
