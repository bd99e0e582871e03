#pragma once

#include <string>
#include <vector>

#include "base/progress.h"

namespace assay {

// Says on standard error, once in a period at most, where a benchmark is and how long it may yet take.
class TimeLeft {
 public:
  explicit TimeLeft(std::size_t workloads, double period = progress_period) : seconds_(workloads), period_(period) {}

  void took(std::size_t workload, double seconds) { seconds_[workload] = seconds; }
  // `turns` has, for each workload, the restarts that it still has to go through.
  void report(const std::string& place, const std::vector<int>& turns);

 private:
  // Of each workload's last restart. Zero before its first.
  std::vector<double> seconds_;
  double period_;
  Stopwatch clock_;
  Stopwatch silence_;
};

}  // namespace assay
