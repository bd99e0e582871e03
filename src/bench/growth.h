#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/measurement.h"
#include "bench/statistics.h"

namespace assay {

constexpr std::size_t fewest_rungs = 3;

// Measurements on the same subjects, of workloads whose names differ in one number alone.
struct Ladder {
  struct Rung {
    double size = 0;
    const Measurement* measurement = nullptr;
  };

  // With * for that number.
  std::string name;
  // From the lowest number up.
  std::vector<Rung> rungs;
};

// Each has `fewest_rungs` or more, and points into the measurements.
std::vector<Ladder> ladders_in(const std::vector<Measurement>& measurements);

// In seconds or bytes.
double least_measurable(Cost cost);
// The cost in each restart that counts, raised to that least amount.
std::vector<double> costs_of(const Measurement& measurement, std::size_t subject, Cost cost);

// How much faster one subject's cost grows than both another's and the work, from a lower rung to the top one.
struct Excess {
  // It is at most the ratio of their costs at the top, since catching up with a slower rival is no fault.
  Interval factor;
  // The position of that lower rung.
  std::size_t from = 0;
  // Whether the ratio of their costs rises at each rung on the way.
  bool is_steady = false;
};

// The largest over the rungs two or more below the top. Both subjects must have restarts on each, except that
// `subject` may have overrun this cost on the top one.
Excess excess_growth(const std::vector<Ladder::Rung>& rungs, std::size_t subject, std::size_t baseline, Cost cost);

// A cost as a function of the ladder's number n, fitted to the top three rungs.
struct GrowthLaw {
  // The power of n, or for an exponential law the factor for each step of n.
  double rate = 0;
  bool is_exponential = false;
};

// The subject must have restarts on each rung. Nothing where its cost is too small to measure on one of the three.
std::optional<GrowthLaw> growth_law(const std::vector<Ladder::Rung>& rungs, std::size_t subject, Cost cost);

// The rungs on which the subject has a valid time.
std::vector<Ladder::Rung> timed_rungs(const Ladder& ladder, std::size_t subject);

}  // namespace assay
