#pragma once

#include <cstdint>
#include <vector>

#include "bench/comparison.h"
#include "bench/measure.h"
#include "record/run.h"

namespace assay {

// `measure`, with the subjects, the measurements and the programs of findings added to the run.
Benchmark benchmark_into(Run& run, const std::vector<Workload>& workloads, const std::vector<Subject>& subjects,
                         const BenchOptions& options);

std::vector<Comparison> comparisons_in(const Benchmark& benchmark);

// Up to `count` that are slower, each of another workload, without those that fresh restarts did not confirm.
std::vector<Comparison> largest_slowdowns(std::vector<Comparison> comparisons, std::size_t count);

struct ExplainOptions {
  bool quick = false;
  std::uint64_t seed = 0;
  // Zero for the effort's own, and for the worker's default.
  int restarts = 0;
  double timeout = 0;
  bool profiles = true;
};

// Adds an explanation of each gap to the run, with its files. Says so and goes on where a subject fails in the
// experiments, and returns how often that was.
int explain_gaps(const std::vector<Comparison>& gaps, const std::vector<Workload>& workloads,
                 const std::vector<Subject>& subjects, const ExplainOptions& options, Run& run);

// The same for each workload on which one subject ran over a limit and the other finished. It gets only a profile.
int explain_overruns(const Benchmark& benchmark, const std::vector<Workload>& workloads,
                     const std::vector<Subject>& subjects, const BenchOptions& options, Run& run);

}  // namespace assay
