#pragma once

#include <vector>

#include "workflow/finder.h"

namespace assay {

// Those of the findings that are wrong results, are not fixed, and have no diagnosis that still holds.
std::vector<const TrackedFinding*> without_diagnosis(const History& history,
                                                     std::vector<const TrackedFinding*> findings);

// Runs each finding again, diagnoses those that still fail, and adds all to `run`. It says on standard error which it
// cannot run, and why. `kernel`, unless empty, is the FILE:FUNCTION for the findings of a kernel of that name.
void diagnose_findings(const History& history, const std::vector<const TrackedFinding*>& findings,
                       const std::string& kernel, std::uint64_t seed, Run& run);

}  // namespace assay
