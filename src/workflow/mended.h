#pragma once

#include <functional>
#include <optional>
#include <string>

#include "fault/localise.h"
#include "workflow/finder.h"

namespace assay {

// A fresh case that failed, with the finding whose condition it was drawn under.
struct FreshFailure {
  const TrackedFinding* finding = nullptr;
  Case test;
  Query query;
  bool is_by_ratios = false;
};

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
  std::optional<FreshFailure> fresh_failure;
};

// The subject on which to try each finding.
using Finders = std::function<Finder(const TrackedFinding&)>;

// Whether the fault's conditions predict the failure, and those of no other open fault of its subject do.
bool is_due_to(const Fault& fault, const std::vector<Fault>& faults, const Located& failure, Mode mode);

// The two halves of `prove_mended`. The second goes on from `proof`, and is for wrong results alone.
MendingProof try_stored_cases(const History& history, const Fault& fault, const Finders& finders, std::uint64_t seed,
                              Run& run);
MendingProof try_fresh_cases(const History& history, const std::vector<Fault>& faults, const Fault& fault,
                             const Finders& finders, std::uint64_t seed, Run& run,
                             MendingProof proof = {.is_mended = true});

// Runs the fault's findings again. If all are gone, it tries fresh cases under each of its conditions. It adds all to
// `run`, so a fresh case that fails becomes a finding, unless another of the record's `faults` predicts it.
MendingProof prove_mended(const History& history, const std::vector<Fault>& faults, const Fault& fault,
                          const Finders& finders, std::uint64_t seed, Run& run);

}  // namespace assay
