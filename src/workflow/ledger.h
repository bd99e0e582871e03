#pragma once

#include <vector>

#include "fault/history.h"
#include "record/run.h"
#include "subject/patch.h"

namespace assay {

// The ids in the lines "Fixes: ID" above its diff.
std::vector<std::string> claims_of(const Patch& patch);

// Builds the subject up to each of its patches, and tries each finding that the patch names in a line "Fixes: ID".
std::vector<LedgerEntry> prove_patches(const History& history, const Subject& subject, std::uint64_t seed, Run& run);

}  // namespace assay
