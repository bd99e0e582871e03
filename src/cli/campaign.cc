#include "workflow/campaign.h"

#include <fmt/chrono.h>

#include <algorithm>

#include "base/error.h"
#include "base/json.h"
#include "base/progress.h"
#include "cli/grading.h"
#include "record/run.h"
#include "report/tables.h"
#include "workflow/slurm.h"
#include "workflow/standing.h"

namespace assay {
namespace {

struct CampaignArguments {
  std::string file;
  std::string operator_name;
  std::string shard;
  std::string date;
  bool uses_slurm = false;
};

using Outcomes = std::vector<std::optional<ShardOutcome>>;

// The first anomaly that the file does not acknowledge. Empty for none.
std::string anomaly_of(const Campaign& campaign, const std::vector<Shard>& shards, const Outcomes& outcomes) {
  for (std::size_t i = 0; i < shards.size(); ++i) {
    if (outcomes[i] && !outcomes[i]->anomaly.empty() && std::ranges::count(campaign.acknowledged, shards[i].key) == 0)
      return fmt::format("{} ({}): {}", shards[i].name, shards[i].key, outcomes[i]->anomaly);
  }
  return {};
}

JobArray job_for(const CampaignArguments& arguments, const CommonOptions& common) {
  return {.command = {std::filesystem::read_symlink("/proc/self/exe"), "campaign",
                      std::filesystem::absolute(arguments.file), "--operator=" + arguments.operator_name,
                      "--record=" + common.record.string(), "--date=" + arguments.date, "--shard"},
          .folder = common.record / "unfinished" / "slurm"};
}

// Returns whether a shard has failed.
bool print_outcomes(const std::vector<Shard>& shards, const Outcomes& before, const Outcomes& after,
                    const std::string& anomaly, const std::vector<std::filesystem::path>& news,
                    const CommonOptions& common) {
  const std::set<std::string> faulty = runs_with_open_faults(common.record);
  Json output{{"shards", Json::array()}, {"anomaly", anomaly.empty() ? Json() : Json(anomaly)}};
  Table table{{"Shard", "Key", "Now", "Outcome"}};
  Coverage coverage;
  bool has_failed = false;
  for (std::size_t i = 0; i < shards.size(); ++i) {
    const std::optional<ShardOutcome>& found = after[i];
    const char* action = before[i] ? "skipped" : found ? "ran" : "left";
    std::string outcome;
    if (found) {
      const bool is_faulty = found->anomaly.empty() && faulty.contains(found->run.filename());
      has_failed |= is_faulty;
      outcome = is_faulty ? "failed" : found->anomaly.empty() ? "passed" : "anomaly";
      for (const Coverage::Row& row : read_run(found->run).coverage) coverage.merge(row);
    }
    table.push_back({shards[i].name, shards[i].key, action, outcome});
    output["shards"].push_back({{"name", shards[i].name},
                                {"key", shards[i].key},
                                {"action", action},
                                {"outcome", found ? Json(outcome) : Json()},
                                {"run", found ? Json(found->run.string()) : Json()}});
  }
  output["coverage"] = coverage.json();
  output["new_files"] = mapped(news, [](const std::filesystem::path& each) { return each.string(); });
  common.json ? print_json(output) : fmt::print("{}", text_table(table));
  if (common.json) return has_failed;
  print_coverage(coverage);
  for (const std::filesystem::path& each : news) fmt::print("New: {}\n", each.string());
  return has_failed;
}

Exit run_campaign(CampaignArguments& arguments, const CommonOptions& common) {
  if (arguments.operator_name.find_first_not_of(" \t\r\n") == std::string::npos)
    throw InputError("--operator is empty");
  if (common.seed != 0) throw InputError("a campaign takes its seed from its file");
  const Campaign campaign = read_campaign(arguments.file);
  prepare_record(common.record);
  const std::chrono::sys_days today = parse_day(arguments.date);
  // A task of Slurm may start after midnight.
  arguments.date = fmt::format("{:%F}", today);
  const std::vector<Shard> shards = plan_shards(campaign, common.record, today);
  if (!arguments.shard.empty() && std::ranges::count(shards, arguments.shard, &Shard::key) == 0)
    throw RunError("anomaly: no shard has the key {}, so the file or a subject has changed", arguments.shard);
  const Outcomes before = stored_outcomes(shards, common.record);
  Outcomes after = before;
  JobArray job = job_for(arguments, common);
  job.options = campaign.slurm_options;
  const auto is_wanted = [&](std::size_t i) { return arguments.shard.empty() || arguments.shard == shards[i].key; };
  for (std::size_t i = 0; i < shards.size() && anomaly_of(campaign, shards, after).empty(); ++i) {
    if (after[i] || !is_wanted(i)) continue;
    if (arguments.uses_slurm) {
      job.tasks.push_back(shards[i].key);
      continue;
    }
    tell("assay: shard {} of {}: {}\n", i + 1, shards.size(), shards[i].name);
    after[i] = run_shard(campaign, shards[i], {arguments.operator_name, common.record, common.arguments});
  }
  if (!job.tasks.empty()) {
    run_on_slurm(job);
    after = stored_outcomes(shards, common.record);
  }

  std::string anomaly = anomaly_of(campaign, shards, after);
  for (std::size_t i = 0; i < shards.size() && anomaly.empty(); ++i) {
    if (!after[i] && is_wanted(i)) anomaly = fmt::format("{} left no run; see {}", shards[i].name, job.folder.string());
  }
  std::vector<std::filesystem::path> news;
  if (campaign.standing && arguments.shard.empty())
    news = file_news(*campaign.standing, campaign.subjects[0], common.record);
  const bool has_failed = print_outcomes(shards, before, after, anomaly, news, common);
  if (!anomaly.empty()) throw RunError("anomaly: {}", anomaly);
  if (after == before) tell("assay: nothing has changed, so nothing was run\n");
  std::error_code ignored;
  if (!job.tasks.empty()) std::filesystem::remove_all(job.folder, ignored);
  return has_failed ? Exit::failed : Exit::passed;
}

const Registration campaign_command(run_campaign, [](CampaignArguments& arguments) -> Command {
  return {.name = "campaign",
          .summary = "Run pinned subjects and suites unattended, each part once",
          .example = "assay campaign nightly.toml --operator ci",
          .options = {{"FILE", &arguments.file, "The subjects with their pins, and the work"},
                      {"--operator", &arguments.operator_name, "Who or what runs it, for the record", true},
                      {"--slurm", &arguments.uses_slurm, "Run the shards as a job array, and wait for it"},
                      {"--shard", &arguments.shard, "Run only the shard with this key"},
                      {"--date", &arguments.date, "The day whose standing audits are due; by default today in UTC"}}};
});

}  // namespace
}  // namespace assay
