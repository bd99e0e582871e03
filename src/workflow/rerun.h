#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/workload.h"
#include "fault/history.h"
#include "record/run.h"

namespace assay {

// A finding to try again, the subject to try it on, and the outcome.
struct Rerun {
  const TrackedFinding* finding = nullptr;
  Subject subject;
  // The subject to time it against, if the finding is a gap.
  std::optional<Subject> baseline;
  // Whether it failed again. Absent where that could not be decided.
  std::optional<bool> failed;
  std::string evidence;
  bool has_crashed = false;
};

// The subject that stands for a finding's: one of `chosen` that has its name or library, or else the one of its name.
// Throws an InputError where this machine knows none.
Subject subject_for(const RunSubject& stored, const std::vector<Subject>& chosen);
bool stands_for(const Subject& subject, const RunSubject& stored);

// Each throws an InputError where the record lacks the file or it is damaged or changed.
Case case_of(const History& history, const TrackedFinding& finding, std::size_t position = 0);
Workload workload_of(const History& history, const TrackedFinding& finding);
Workload stored_workload(const History& history, const TrackedFinding& finding, const Gap::Entry& entry);

// Fills in the outcome of each that has a subject, and adds the measurements to `run`.
void rerun(const History& history, std::vector<Rerun>& reruns, std::uint64_t seed, Run& run);

}  // namespace assay
