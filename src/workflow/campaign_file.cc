#include "workflow/campaign_file.h"

#include <algorithm>
#include <functional>
#include <regex>

#include "base/json.h"
#include "base/toml.h"
#include "program/op_case.h"
#include "subject/entry.h"
#include "subject/label.h"
#include "workflow/settings.h"

namespace assay {
namespace {

void add_subject(const Json& table, Campaign& campaign) {
  allow_only_keys(as_object(table), {"name", "pin"});
  const std::string name = read_member(table, "name", as_text);
  const std::string pin = read_member(table, "pin", as_text);
  Label label = parse_label(name);
  if (label.version) throw InputError("name: the version belongs in 'pin'");
  Subject subject = find_subject(name);
  const Source source = subject.entry->source;
  if ((source == Source::git || source == Source::path) &&
      !std::regex_match(pin, std::regex("[0-9a-f]{40}|[0-9a-f]{64}")))
    throw InputError("pin: a branch or a tag can move, so {} needs a whole commit", subject.name);
  label.version = pin;
  if (source <= Source::git) subject = find_subject(label.text());
  if (std::ranges::count(campaign.subjects, subject.label, &Subject::label) > 0) throw InputError("it is listed twice");
  campaign.subjects.push_back(std::move(subject));
  campaign.pins.push_back(pin);
}

void read_standing(const Json& document, const std::filesystem::path& folder, Campaign& campaign) {
  read_agent(document, "scout", folder, campaign.scout);
  if (document.contains("scout") && campaign.scout.command.empty()) throw InputError("[scout]: it needs a command");
  read_section(document, "standing", {"hunt_days", "audit_days", "suite_days", "scout_days", "issues", "regressions"},
               [&](const Json& table) {
                 StandingAudits& standing = campaign.standing.emplace(
                     StandingAudits{.issues = folder / "assay-issues", .regressions = folder / "assay-regressions"});
                 read_count(table, "hunt_days", standing.hunt_days, 1);
                 read_count(table, "audit_days", standing.audit_days, 1);
                 read_count(table, "suite_days", standing.suite_days, 1);
                 read_count(table, "scout_days", standing.scout_days, 1);
                 const auto read_folder = [&](const Json& name) { return folder / as_text(name); };
                 read_setting(table, "issues", standing.issues, read_folder);
                 read_setting(table, "regressions", standing.regressions, read_folder);
               });
}

void read_work(const Json& document, const std::filesystem::path& folder, Campaign& campaign) {
  campaign.ops = ops_named({});
  read_names(document, "ops", campaign.ops, [](const std::string& name) { return &op_named(name); });
  read_setting(document, "oracles", campaign.checks_oracles, as_flag);
  read_count(document, "hunt_cases", campaign.hunt_cases);
  read_names(document, "suites", campaign.suites, [&](const std::string& spec) {
    return std::filesystem::is_regular_file(folder / spec) ? (folder / spec).string() : spec;
  });
  read_setting(document, "threads", campaign.threads, [](const Json& list) {
    std::vector<int> counts;
    for (const Json& count : as_array(list)) read_count(Json{{"a count", count}}, "a count", counts.emplace_back(), 1);
    return counts;
  });
  if (campaign.ops.empty() || campaign.threads.empty()) throw InputError("ops and threads must not be empty");
  if (!campaign.checks_oracles && campaign.hunt_cases == 0 && campaign.suites.empty() && campaign.scout.command.empty())
    throw InputError("there is nothing to do: set oracles, hunt_cases or suites");
  if (!campaign.suites.empty() && campaign.subjects.size() < 2) throw InputError("suites need two subjects or more");
}

}  // namespace

Campaign read_campaign(const std::filesystem::path& file) {
  const Json document = read_versioned_toml(file, "assay_campaign", 1);
  return within(file.string(), [&] {
    allow_only_keys(document, {"assay_campaign", "subject", "seed", "quick", "ops", "oracles", "hunt_cases", "suites",
                               "threads", "drift", "acknowledged", "slurm", "standing", "scout"});
    Campaign campaign;
    for (const Json& table :
         within("[[subject]]", [&]() -> const Json& { return as_array(member(document, "subject")); }))
      within(fmt::format("subject {}", campaign.subjects.size() + 1), [&] { add_subject(table, campaign); });
    if (campaign.subjects.empty()) throw InputError("there is no [[subject]]");
    int seed = 0;
    read_count(document, "seed", seed);
    campaign.seed = seed;
    read_setting(document, "quick", campaign.quick, as_flag);
    read_standing(document, std::filesystem::absolute(file).parent_path(), campaign);
    read_work(document, file.parent_path(), campaign);
    read_ratio(document, "drift", campaign.most_drift);
    read_names(document, "acknowledged", campaign.acknowledged, std::identity());
    read_section(document, "slurm", {"options"},
                 [&](const Json& table) { read_names(table, "options", campaign.slurm_options, std::identity()); });
    return campaign;
  });
}

}  // namespace assay
