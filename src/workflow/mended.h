#pragma once

#include <optional>
#include <string>

#include "workflow/finder.h"

namespace assay {

struct MendingProof {
  std::string subject;
  // Absent where that could not be decided.
  std::optional<bool> is_mended;
  // Why it is not mended, or not decided.
  std::string evidence;
  // The findings that were run again and are gone, and the fresh cases that passed.
  Index stored = 0;
  Index fresh = 0;
  // The fresh cases that neither passed nor failed, or that failed by another fault.
  Index undecided = 0;
};

// Runs the fault's findings again. If all are gone, it tries fresh cases under each of its conditions. It adds all to
// `run`, so a fresh case that fails becomes a finding, unless another of the record's `faults` predicts it.
MendingProof prove_mended(const History& history, const std::vector<Fault>& faults, const Fault& fault,
                          const SubjectChoice& choice, std::uint64_t seed, Run& run);

}  // namespace assay
