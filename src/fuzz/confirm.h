#pragma once

#include <vector>

#include "fuzz/triage.h"

namespace assay {

// Grades each suspicion as `assay check` would, and runs it again in a fresh process for each group. What the full
// reference acquits is dropped, and so is a time-out that does not recur. `workers` has one for each subject.
std::vector<Finding> confirm(const std::vector<Suspicion>& suspicions, const std::vector<Worker*>& workers,
                             const TriageOptions& options, double timeout);

}  // namespace assay
