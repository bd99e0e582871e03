#pragma once

#include <cstdint>
#include <vector>

#include "bench/measurement.h"
#include "bench/workload.h"
#include "subject/worker.h"

namespace assay {

// The stopping rule. It is fixed before the run and never looks at a ratio.
struct Effort {
  int restarts = 5;
  // Calls are batched until a batch takes this long.
  double batch_seconds = 0.01;
  // Of one workload in one restart. Rounds past the fewest stop once `budget_seconds` for each subject are spent.
  int fewest_rounds = 3;
  int most_rounds = 32;
  double budget_seconds = 1;
  // As in JudgingOptions.
  double work_limit = 3e6;
};

constexpr Effort quick_effort{.restarts = 3, .fewest_rounds = 2, .most_rounds = 16, .budget_seconds = 0.4};

struct BenchOptions {
  Effort effort;
  int threads = 1;
  std::uint64_t seed = 0;
};

struct Benchmark {
  // One for each subject.
  std::vector<Identity> identities;
  // One for each workload. All come from the same processes, restart by restart.
  std::vector<Measurement> measurements;
};

// Throws an InputError for fewer than 3 restarts, or more threads than CPUs.
void validate(const BenchOptions& options);

// Times every workload on every subject, with progress on standard error. It starts workers of its own, so end any
// others first. A subject that fails on a workload is recorded as such; one that cannot start throws a RunError.
Benchmark measure(const std::vector<Workload>& workloads, const std::vector<Subject>& subjects,
                  const BenchOptions& options);

}  // namespace assay
