#include "workflow/campaign.h"

#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/build_info.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/lists.h"
#include "base/progress.h"
#include "bench/best_mode.h"
#include "exam/examination.h"
#include "fault/history.h"
#include "fuzz/hunt.h"
#include "record/run.h"
#include "record/waivers.h"
#include "workflow/anomaly.h"
#include "workflow/gaps.h"
#include "workflow/keep.h"
#include "workflow/scout.h"
#include "workflow/standing.h"
#include "workflow/verify.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t key_digits = 12;

// The name of a file in the run's folder, by which a shard's run is found without reading every run.
std::string marker_of(const Shard& shard) { return "shard-" + shard.key; }

// Returns what identifies the subject's build.
std::string check_pin(const Subject& subject, const std::string& pin) {
  const Worker worker(in_measured_mode(subject, ""));
  const Identity& found = worker.identity();
  // PyTorch appends its platform.
  if (found.dirty || (pin != found.version && pin != found.commit && !found.version.starts_with(pin + "+"))) {
    throw RunError("anomaly: {} is pinned to {}, but is version {}{}{}", subject.name, pin, found.version,
                   found.commit.empty() ? "" : " at " + found.commit, found.dirty ? ", edited" : "");
  }
  return fmt::format("{} {} {} {}", subject.label, found.version, found.commit, found.worker_build);
}

}  // namespace

std::vector<Shard> plan_shards(const Campaign& campaign, const fs::path& record, std::chrono::sys_days today) {
  const WorkloadOptions options{.seed = campaign.seed, .quick = campaign.quick};
  const auto suites = mapped(campaign.suites, [&](const std::string& spec) { return find_workloads(spec, options); });
  std::vector<std::string> builds(campaign.subjects.size());
  std::ranges::transform(campaign.subjects, campaign.pins, builds.begin(), check_pin);
  std::string ops;
  for (const Op* op : campaign.ops) ops += op->name + " ";

  std::vector<Shard> shards;
  // Standing work is another shard in each period, with a seed of its own.
  const auto add = [&](Shard shard, const std::string& work, int StandingAudits::* days = nullptr) {
    shard.seed = campaign.seed;
    if (campaign.standing && days != nullptr) {
      const std::string start = fmt::format("{:%F}", start_of_period(today, *campaign.standing.*days));
      shard.name += ", from " + start;
      shard.seed = derive_seed(campaign.seed, start) >> 32U;
    }
    const Json all{version(), reference_build(), shard.seed, campaign.quick, static_cast<int>(shard.kind), work};
    shard.key = content_hash(json_text(all)).substr(0, key_digits);
    if (std::ranges::count(shards, shard.key, &Shard::key) == 0) shards.push_back(std::move(shard));
  };
  for (std::size_t i = 0; i < builds.size(); ++i) {
    const Subject& subject = campaign.subjects[i];
    if (campaign.checks_oracles) add({Shard::oracles, "oracles of " + subject.label, "", {subject}}, builds[i] + ops);
    if (campaign.hunt_cases > 0)
      add({Shard::hunt, "hunt of " + subject.label, "", {subject}},
          fmt::format("{} {}{}", builds[i], ops, campaign.hunt_cases), &StandingAudits::hunt_days);
  }
  for (std::size_t i = 0; i < suites.size(); ++i) {
    std::string work = fmt::format("{}", fmt::join(builds, " "));
    for (const Workload& each : suites[i]) work += each.test.name + content_hash(each.test);
    for (const int threads : campaign.threads) {
      const std::string name = fmt::format("{} on {} thread{}", campaign.suites[i], threads, threads == 1 ? "" : "s");
      add({Shard::suite, name, "", campaign.subjects, suites[i], threads}, fmt::format("{} {}", work, threads),
          &StandingAudits::suite_days);
    }
  }
  const Subject& own = campaign.subjects[0];
  if (!campaign.scout.command.empty())
    add({Shard::scout, "scout of " + own.label, "", {own}}, builds[0] + campaign.scout.command,
        &StandingAudits::scout_days);
  if (campaign.standing && has_closed(record, own, false))
    add({Shard::closed_faults, "closed faults of " + own.label, "", {own}}, builds[0], &StandingAudits::audit_days);
  if (campaign.standing && has_closed(record, own, true))
    add({Shard::closed_gaps, "closed gaps of " + own.label, "", {own}}, builds[0], &StandingAudits::suite_days);
  return shards;
}

std::vector<std::optional<ShardOutcome>> stored_outcomes(const std::vector<Shard>& shards, const fs::path& record) {
  std::vector<std::optional<ShardOutcome>> outcomes(shards.size());
  for (const fs::path& folder : run_folders(record)) {
    for (std::size_t i = 0; i < shards.size(); ++i) {
      if (outcomes[i] || !fs::exists(folder / marker_of(shards[i]))) continue;
      try {
        const std::optional<CampaignShard> stored = read_run(folder).campaign;
        if (!stored) throw InputError("{} is no run of a campaign", folder.string());
        outcomes[i] = ShardOutcome{folder, stored->anomaly};
      } catch (const InputError& error) {
        tell("assay: {}. It is left alone, and its shard counts as not run.\n", error.what());
      }
    }
  }
  return outcomes;
}

std::set<std::string> runs_with_open_faults(const fs::path& record) {
  const History history(record);
  std::set<std::string> names;
  for (const TrackedFinding& finding : history.findings) {
    for (const HistoryEntry& each : finding.history) {
      if (each.failed && finding.is_open() && (!finding.is_gap() || finding.state == FindingState::regressed))
        names.insert(each.run->name);
    }
  }
  return names;
}

ShardOutcome run_shard(const Campaign& campaign, const Shard& shard, const CampaignContext& context) {
  const Waivers waivers = Waivers::of_record(context.record);
  BenchOptions bench{.effort = campaign.quick ? quick_effort : Effort{},
                     .threads = shard.threads,
                     .seed = shard.seed,
                     .journal_folder = context.record / "unfinished" / shard.key};
  bench.resumes = fs::exists(bench.journal_folder);
  validate(bench);
  // A suite draws its inputs from the campaign's seed in every period, so that its gaps keep their history.
  Run run(context.arguments, shard.kind == Shard::suite ? campaign.seed : shard.seed);
  ShardOutcome outcome;
  try {
    if (shard.kind == Shard::suite) {
      outcome.anomaly = anomaly_in(benchmark_into(run, shard.workloads, shard.subjects, bench), campaign.most_drift);
    } else if (shard.kind == Shard::hunt) {
      hunt_library(campaign.ops, breadth_of(campaign.quick), start_workers(shard.subjects),
                   {.cases = campaign.hunt_cases, .triage = {shard.seed}}, waivers, run);
    } else if (shard.kind == Shard::scout) {
      outcome.anomaly = send_scout(campaign.scout, shard.subjects[0], context.record, shard.seed, run);
    } else if (shard.kind != Shard::oracles) {
      outcome.anomaly =
          check_closed(context.record, shard.subjects[0], shard.kind == Shard::closed_gaps, shard.seed, run);
    } else {
      check_builtins(campaign.ops, shard.subjects, breadth_of(campaign.quick), campaign.seed, run);
    }
    if (shard.kind == Shard::oracles || shard.kind == Shard::hunt) outcome.anomaly = run.coverage().shortfall();
  } catch (const RunError& error) {
    outcome.anomaly = fit_for_record(error.what());
  }
  run.data().campaign = {shard.name, shard.key, context.operator_name, outcome.anomaly};
  run.add_file(marker_of(shard), "");
  outcome.run = keep(run, context.record);
  std::error_code ignored;
  fs::remove_all(bench.journal_folder, ignored);
  fs::remove(bench.journal_folder.parent_path(), ignored);
  return outcome;
}

}  // namespace assay
