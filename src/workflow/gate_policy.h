#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "oracle/builtin.h"
#include "record/waivers.h"
#include "workflow/gate_rules.h"

namespace assay {

// Workloads on which the head may be no more than `threshold` times slower than the base.
struct TimingPolicy {
  std::vector<std::string> workloads;
  double threshold = 1;
};

// What a repository asks of its pull requests.
struct GatePolicy {
  std::vector<const Op*> ops;
  Breadth breadth;
  std::vector<std::string> databases;
  int hunt_cases = 0;
  // The file that declares what the library supports. Empty for none.
  std::filesystem::path manifest;
  TimingPolicy overhead;
  TimingPolicy benchmarks;
  int restarts = 0;
  Waivers waivers;
  RepositoryRules rules;
  // Empty for the defaults.
  std::filesystem::path file;

  // Whether the gate times that workload, and so would see it become slow.
  [[nodiscard]] bool times(const std::string& workload) const;
};

// Without a name, assay-gate.toml if it is there, or else the defaults. Throws an InputError that names the place.
GatePolicy read_gate_policy(const std::string& file);

}  // namespace assay
