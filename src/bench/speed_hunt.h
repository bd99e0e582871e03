#pragma once

#include <array>
#include <functional>
#include <vector>

#include "bench/measure.h"

namespace assay {

struct SpeedHunt {
  // The random programs that both subjects ran at enough sizes to show their growth.
  Index ladders = 0;
  // Those that seemed to grow faster on one side, and were given a benchmark.
  Index suspects = 0;
  double seconds = 0;
};

struct HuntLimits {
  double seconds = 0;
  bool stops_at_first = false;
};

// The user's time-out, or else a short one unless the subject is slow to compile. Zero for the worker's default.
double hunting_timeout(const Subject& subject, const BenchOptions& options);

// Grows random programs on both subjects, in depth, in width or in size, until the time is up. `confirm` gets each
// ladder that seems to grow faster on one, and says whether a benchmark agrees. One of each kind is enough.
SpeedHunt hunt_growth(const std::array<Subject, 2>& subjects, BenchOptions options, HuntLimits limits,
                      const std::function<bool(const std::vector<Workload>&)>& confirm);

}  // namespace assay
