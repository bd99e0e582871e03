#pragma once

#include <string>
#include <vector>

#include "record/run.h"
#include "report/history.h"

namespace assay {

// One patch of a subject, against one finding that it claims to fix.
struct LedgerEntry {
  std::string subject;
  std::string patch;
  // Empty for a patch that names none.
  std::string finding;
  // Whether the finding was shown without the patch, and gone with it. For a gap: whether the patch made it faster.
  bool holds = false;
  std::string evidence;
};

// Builds the subject up to each of its patches, and tries each finding that the patch names in a line "Fixes: ID".
std::vector<LedgerEntry> prove_patches(const History& history, const Subject& subject, std::uint64_t seed, Run& run);

Json ledger_json(const std::vector<LedgerEntry>& ledger);

}  // namespace assay
