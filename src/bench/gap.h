#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/comparison.h"
#include "bench/growth.h"

namespace assay {

// A cost that grows this many times more than the baseline's and the work's is a gap.
constexpr double least_excess = 4;

// Whether a workload, or a ladder of them, costs one subject more than another. It is derived, and never stored.
struct Gap {
  struct Entry {
    std::string workload;
    // The `content_hash` of its case.
    std::string content;
  };

  // The labels of the two. This asks whether the first is the worse.
  std::string slower;
  std::string faster;
  // The workload's name, or the ladder's.
  std::string topic;
  // The workload, or the ladder's rungs from the lowest up.
  std::vector<Entry> entries;
  std::string regime;
  int threads = 1;
  Cost cost = Cost::time;
  // True for a finding, and false where there is shown to be none. Absent where that is open.
  std::optional<bool> is_shown;
  // The ratio of their costs, or for a ladder the excess of growth.
  Interval ratio;
  // Whether the slower side ran over a limit, so that its cost and the ratio are only lower bounds.
  bool is_lower_bound = false;
  // For both sides, at the last workload that counts: the seconds or bytes, and the mode as in its Series.
  std::array<double, 2> amounts{};
  std::array<std::string, 2> modes;
  // For a ladder, the numbers between which the excess arose, and the laws of both sides.
  std::array<double, 2> span{};
  std::array<std::optional<GrowthLaw>, 2> laws;
  // The position in `entries` of that last workload.
  std::size_t last = 0;

  [[nodiscard]] bool is_growth() const { return entries.size() > 1; }
  // Whether it is no more than a row of a benchmark's table.
  [[nodiscard]] bool is_plain() const { return cost == Cost::time && !is_growth() && !is_lower_bound; }
  [[nodiscard]] const Entry& entry() const { return entries.at(last); }
  // Whether both ask the same of the same workloads, whatever the subjects.
  [[nodiscard]] bool asks_as(const Gap& other) const;
};

// Every cost of every workload and ladder, for each pair of subjects in both directions.
std::vector<Gap> gaps_in(const std::vector<Measurement>& measurements);
// Only those that are findings and are not plain.
std::vector<Gap> unusual_gaps_in(const std::vector<Measurement>& measurements);

}  // namespace assay
