#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bench/measurement.h"
#include "bench/statistics.h"

namespace assay {

// The summary of one subject's series on one workload.
struct Standing {
  std::string label;
  // Why its times do not count. Empty where they do.
  std::string problem;
  // Whether it crashed or gave a wrong output.
  bool failed = false;
  // The median over the restarts. Absent where there is a problem.
  std::optional<double> seconds;
  // The same, or what the first preparation took if the library has kept its compiled code since.
  std::optional<double> prepare_seconds;
  std::optional<Verdict> verification;
  std::vector<Observation> observations;
  // The most memory that the workload added, over the restarts.
  std::optional<double> peak_bytes;
  // The share of the machine's limit that it reached. Absent where that is unknown.
  std::optional<double> share;
  // As in its Series.
  std::string mode;
  std::vector<ModeTrial> trials;
  // The label of the workload's fastest subject, and this one's time over that one's. Set where it has a time.
  std::string fastest;
  std::optional<double> over_fastest;

  // Whether it failed, in its own mode or in one that the best was chosen from.
  [[nodiscard]] bool has_failure() const;
};

struct Comparison {
  std::string workload;
  int threads = 1;
  Standing subject;
  Standing baseline;
  Speed verdict = Speed::invalid;
  // The subject's time over the baseline's. Absent exactly where the verdict is `invalid`.
  std::optional<Interval> ratio;
  // Why it is `invalid`, with the label of each side at fault.
  std::string reason;
  std::string regime;
  // For a gap, the same ratio from fresh restarts, if any were made.
  std::optional<Interval> confirmation;
  // The `content_hash` of the workload's case.
  std::string content;

  // Whether it is a gap that fresh restarts showed again, and so a finding.
  [[nodiscard]] bool is_confirmed() const { return confirmation && speed_of(*confirmation) == verdict; }
  [[nodiscard]] bool failed() const { return subject.has_failure() || baseline.has_failure(); }
  // Where the faster side takes clearly longer to prepare, the number of calls from which on it is ahead all the same.
  [[nodiscard]] std::optional<double> payback_calls() const;
};

// These depend on the measurement alone. Subjects are given by their position in `series`.
Standing standing_of(const Measurement& measurement, std::size_t subject);
Comparison compare(const Measurement& measurement, std::size_t subject, std::size_t baseline);
// One comparison for each of the measurement's pairs.
std::vector<Comparison> comparisons_of(const Measurement& measurement);

// The restarts that give the ratios.
std::span<const Samples> planned_restarts(const Measurement& measurement, const Series& series);
// The positions of each subject and its baseline.
std::vector<Pair> pairs_of(const Measurement& measurement);

Json standing_json(const Standing& standing);
// An entry of `results` in `bench --json`.
Json comparison_json(const Comparison& comparison);

}  // namespace assay
