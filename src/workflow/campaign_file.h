#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "bench/statistics.h"
#include "ops/op.h"
#include "subject/subject.h"
#include "workflow/agent.h"

namespace assay {

// What makes a campaign go on for ever. Each number is the days after which that work is due again.
struct StandingAudits {
  int hunt_days = 1;
  int audit_days = 1;
  int suite_days = 7;
  int scout_days = 7;
  // The folders for the issue of each new fault, and for the regression entry of each closed gap.
  std::filesystem::path issues;
  std::filesystem::path regressions;
};

// What a campaign's file says.
struct Campaign {
  // The last is the baseline.
  std::vector<Subject> subjects;
  // By subject, the version or the commit that it must report.
  std::vector<std::string> pins;
  std::uint64_t seed = 0;
  bool quick = false;
  std::vector<const Op*> ops;
  bool checks_oracles = false;
  int hunt_cases = 0;
  std::vector<std::string> suites;
  std::vector<int> threads{1};
  // The factor by which the control's time may change across a workload.
  double most_drift = least_gap;
  // The keys of shards whose anomaly the operator has seen.
  std::vector<std::string> acknowledged;
  std::vector<std::string> slurm_options;
  std::optional<StandingAudits> standing;
  // It reads the source of the first subject, and proposes cases.
  Agent scout;
};

// Throws an InputError that names the file and the place.
Campaign read_campaign(const std::filesystem::path& file);

}  // namespace assay
