#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/json_fwd.h"
#include "bench/comparison.h"
#include "bench/control.h"
#include "explain/explanation.h"
#include "judge/panel.h"
#include "judge/tally.h"

namespace assay {

// The results of one subject on one topic that failed, or that were imprecise.
struct Trouble {
  std::string topic;
  Tally tally;
  // "vjp", "hvp (rr)".
  std::vector<std::string> checks;
  // The result with the worst grade, and among those the fewest right digits.
  CheckResult worst;
  std::string case_name;
  // Within the run's folder.
  std::string case_file;
};

// The machine's limits, a second. Bandwidth depends on the working set.
struct Peak {
  double flop_rate = 0;
  double least_bandwidth = 0;
  double most_bandwidth = 0;
};

// What a stored run amounts to. Lists follow the order of the run's subjects.
struct Digest {
  std::vector<std::pair<std::string, Tally>> tallies;
  std::vector<Trouble> failures;
  std::vector<Trouble> imprecisions;
  std::vector<Comparison> comparisons;
  std::vector<Explanation> explanations;
  std::optional<Control> control;
  // By number of threads.
  std::map<int, Peak> peaks;

  [[nodiscard]] Tally total() const;
  // Slowest first.
  [[nodiscard]] std::vector<Comparison> slower() const;
  // Each benchmark series that crashed or gave a wrong output, with its workload.
  [[nodiscard]] std::vector<std::pair<std::string, Standing>> failed_workloads() const;
};

Digest digest_of(const Json& run);

// The check, with its nesting where it has several.
std::string query_text(const Query& query);

}  // namespace assay
