#pragma once

#include <vector>

#include "workflow/finder.h"

namespace assay {

// Takes the findings that are wrong results, are not fixed, and have no diagnosis that still holds. It runs each again,
// diagnoses those that still fail, and says on standard error which it cannot run. `kernel`, unless empty, is the
// FILE:FUNCTION for the findings of a kernel of that name. Returns whether it added a run to the history's record.
bool diagnose_findings(const History& history, std::vector<const TrackedFinding*> findings, const std::string& kernel,
                       const std::vector<std::string>& command, std::uint64_t seed);

}  // namespace assay
