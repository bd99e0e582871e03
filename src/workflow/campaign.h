#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "bench/workload.h"
#include "workflow/campaign_file.h"

namespace assay {

// A part of a campaign that runs on one machine, and becomes one run of the record.
struct Shard {
  enum Kind : std::uint8_t { oracles, hunt, suite, scout, closed_faults, closed_gaps };

  Kind kind = oracles;
  std::string name;
  // A hash of all that its outcome depends on, apart from the machine and the drift that is allowed it.
  std::string key;
  std::vector<Subject> subjects;
  std::vector<Workload> workloads;
  int threads = 1;
  std::uint64_t seed = 0;
};

struct ShardOutcome {
  std::filesystem::path run;
  // Why the campaign must stop after this shard. Empty if it may go on.
  std::string anomaly;

  bool operator==(const ShardOutcome&) const = default;
};

// Who runs a campaign, and where it goes.
struct CampaignContext {
  std::string operator_name;
  std::filesystem::path record;
  std::vector<std::string> arguments;
};

// Installs and starts each subject. Throws a RunError where one is not what its pin says.
std::vector<Shard> plan_shards(const Campaign& campaign, const std::filesystem::path& record,
                               std::chrono::sys_days today);

// The stored outcome of each shard. Absent for one that has not run, or whose run cannot be read.
std::vector<std::optional<ShardOutcome>> stored_outcomes(const std::vector<Shard>& shards,
                                                         const std::filesystem::path& record);

// The names of the runs that show a wrong result which is neither fixed nor waived, or a gap that came back.
std::set<std::string> runs_with_open_faults(const std::filesystem::path& record);

// Runs the shard once, and keeps it whatever came of it.
ShardOutcome run_shard(const Campaign& campaign, const Shard& shard, const CampaignContext& context);

}  // namespace assay
