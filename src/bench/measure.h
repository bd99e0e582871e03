#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "bench/measurement.h"
#include "bench/workload.h"
#include "worker/worker.h"

namespace assay {

// The stopping rule. It goes by the clock and by the noise, and never by the size of a ratio seen on the way.
struct Effort {
  int restarts = 7;
  // Restarts are added while an interval is wide, as long as all of them fit in these seconds.
  double narrowing_seconds = 0;
  // Further restarts for the workloads that showed a gap. They decide whether it is confirmed, and change no ratio.
  int confirming_restarts = 3;
  // Calls are batched until a batch takes this long. The shorter it is, the more of a machine's noise a pair shares.
  double batch_seconds = 0.0005;
  // Rounds of one workload in one restart. Past the fewest, they stop after `budget_seconds` for each subject.
  int fewest_rounds = 2;
  int most_rounds = 96;
  double budget_seconds = 0.2;
  // The reference's limit for verifying the outputs, as in JudgingOptions.
  double work_limit = 3e6;
  // While the best mode is chosen, the time-out of `compiled` mode unless the user set one. Zero for the usual.
  double compiling_seconds = 0;
};

constexpr Effort quick_effort{.restarts = 3, .confirming_restarts = 0, .budget_seconds = 0.1, .compiling_seconds = 20};
// Enough to verify the outputs.
constexpr Effort checking_effort{
    .restarts = 1, .confirming_restarts = 0, .batch_seconds = 0, .fewest_rounds = 1, .most_rounds = 1};

struct BenchOptions {
  Effort effort;
  int threads = 1;
  std::uint64_t seed = 0;
  // The subjects to compare. Empty for each subject against the last.
  std::vector<Pair> pairs;
  // The positions of subjects whose times are raised by a tenth, to see whether that shows.
  std::vector<std::size_t> handicapped;
  // Seconds for one request. Zero takes the worker's default.
  double timeout = 0;
  // The bytes that a workload may add to a worker. Zero takes `usual_memory_limit`.
  double memory_limit = 0;
  // Where the run keeps what it has finished. Empty for nowhere.
  std::filesystem::path journal_folder;
  bool resumes = false;
  // Whether this is the restart that chooses the best modes.
  bool chooses_modes = false;
};

struct Benchmark {
  // One for each subject.
  std::vector<Identity> identities;
  // One for each workload. All come from the same processes, restart by restart.
  std::vector<Measurement> measurements;
  // The journal's file. The caller removes it once the measurements are saved.
  std::filesystem::path journal;
};

// The bytes of memory for each worker: an equal share of half the machine's, with one share for assay itself.
double usual_memory_limit(std::size_t subjects);

// Throws an InputError for fewer than 3 restarts, or more threads than CPUs.
void validate(const BenchOptions& options);

// Times every workload on every subject, with progress on standard error. It starts workers of its own, so end any
// others first. A subject that fails on a workload is recorded as such; one that cannot start throws a RunError.
Benchmark measure(const std::vector<Workload>& workloads, const std::vector<Subject>& subjects, BenchOptions options);

}  // namespace assay
