#pragma once

#include <string>
#include <vector>

#include "explain/explanation.h"

namespace assay {

// The parts of automatic differentiation.
namespace cause {
constexpr const char* recording = "autodiff-recording";
constexpr const char* graph = "autodiff-graph";
constexpr const char* backward_kernels = "autodiff-kernels";
}  // namespace cause

struct Share {
  std::string cause;
  // The cause's share of the gap in seconds. It is negative where the cause favours the slower side.
  Interval share;
  // Why it was not measured. Its share is then zero, and its time is in the remainder.
  std::string problem;
};

struct Attribution {
  // Largest first. Empty where the experiments' own restarts showed no gap.
  std::vector<Share> causes;
  // What the causes leave of the gap. It is negative where they add up to more.
  Interval remainder;
  // The subject's seconds less the baseline's.
  double gap_seconds = 0;

  // The remainder's absolute value.
  [[nodiscard]] Interval unexplained() const;
  // Whether the first cause is surely above zero, and is larger than the remainder.
  [[nodiscard]] bool has_clear_cause() const {
    return !causes.empty() && causes[0].share.low > 0 && causes[0].share.estimate > unexplained().estimate;
  }
};

// Shares the gap out among causes, from the experiments that could be run.
Attribution attribute(const Explanation& explanation);

// The seconds of the gap that this op's own timings attribute to the cause. Negative where they oppose the gap.
double part_in(const OpCost& op, const std::string& cause, double gap_seconds);

}  // namespace assay
