#pragma once

#include "base/progress.h"
#include "workflow/verify.h"

namespace assay {

// The steps that `time_against_rivals` begins, with their usual lengths.
std::vector<JobProgress::Step> timing_steps(bool quick);

// Times the first subject against each other one in all four regimes, measures growth, and explains the largest gaps.
void time_against_rivals(const std::vector<Subject>& subjects, const VerifyOptions& options, JobProgress& progress,
                         Run& run);

}  // namespace assay
