#pragma once

#include <vector>

#include "fuzz/triage.h"

namespace assay {

// Runs each suspicion again, in a fresh process for each subject and op, and grades it as `assay check` would. What the
// full reference acquits is dropped, and so is a time-out that does not recur, unless a kernel had it on trivial work.
// What fails only after another case becomes one finding for each subject.
// `workers` has one for each subject.
std::vector<Finding> confirm(const std::vector<Suspicion>& suspicions, const std::vector<Worker*>& workers,
                             const TriageOptions& options, double timeout);

}  // namespace assay
