#include "report/run_report.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/lists.h"
#include "report/escape.h"
#include "report/explanations.h"
#include "report/gap_text.h"
#include "report/gate_report.h"
#include "report/render.h"
#include "report/spectra.h"
#include "report/study.h"
#include "report/timings.h"

namespace assay {

// Templates see these under the names of their members.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(CampaignShard, name, key, operator_name, anomaly)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(RoutineCounts, subject, op, calls, failed, largest_passing_ratio)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(ReachSummary, subject, missed_dtypes, missed_ops, longest_axes,
                                                  longest_differentiated_axes, is_spared_nan)

namespace {

// A case's file is named after it, in letters, digits and punctuation that a link can hold.
TemplateData link_target(const std::string& file) { return file.empty() ? TemplateData("") : verbatim(file); }

TemplateData topics_data(const std::vector<FailingTopic>& topics) {
  TemplateData list;
  for (const FailingTopic& each : topics) {
    list.push_back({{"subject", each.worst.subject},
                    {"op", each.topic},
                    {"results", each.tally.text()},
                    {"checks", each.checks},
                    {"case", each.case_name},
                    {"file", link_target(each.case_file)},
                    {"evidence", query_text(each.worst.query) + ": " + describe(each.worst.verdict)}});
  }
  return list;
}

TemplateData digest_data(const Digest& digest) {
  TemplateData data{{"tallies", nullptr}, {"failed_workloads", nullptr}, {"slower", nullptr}};
  data.update({{"failures", topics_data(digest.failures)}, {"imprecisions", topics_data(digest.imprecisions)}});
  data.update({{"limits", verbatim(machine_text(digest))}, {"explanations", nullptr}});
  for (const Grade grade : all_grades) data["grades"].push_back(name_of(grade));
  for (const auto& [label, tally] : digest.tallies)
    data["tallies"].push_back({{"subject", label}, {"text", tally.text()}, {"counts", tally.json()}});
  for (const auto& [workload, side] : digest.failed_workloads())
    data["failed_workloads"].push_back({{"subject", side.label}, {"workload", workload}, {"problem", side.problem}});
  for (const Comparison& each : digest.slower()) data["slower"].push_back(comparison_json(each));
  return data;
}

// The first member gives the evidence. Each other key lists the values that the members have, once each.
TemplateData group_data(const std::vector<const StoredFinding*>& members) {
  const StoredFinding& first = *members[0];
  TemplateData data{{"dtype", name_of(first.dtype)},
                    {"evidence", query_text(first.result.query) + ": " + describe(first.result.verdict)},
                    {"inputs", first.inputs},
                    {"passing", first.passing},
                    {"confirmed", first.is_confirmed},
                    {"case", link_target(first.case_file)},
                    {"reproducer", link_target(first.reproducer_file)}};
  const auto add = [&](const char* key, std::string_view value) {
    if (std::ranges::count(data[key], TemplateData(value)) == 0) data[key].push_back(value);
  };
  for (const StoredFinding* each : members) {
    add("subjects", each->result.subject);
    add("ops", each->op);
    add("grades", name_of(each->result.verdict.grade));
    add("checks", name_of(each->result.query.check));
    add("dtypes", name_of(each->dtype));
    add("triggers", each->trigger);
    add("waivers", each->waiver);
  }
  return data;
}

TemplateData search_data(const RunData& run) {
  const SearchExtent& search = *run.search;
  TemplateData data{{"cases", search.cases}, {"ops", search.ops.size()}, {"seconds", search.seconds}, {"open", nullptr},
                    {"waived", nullptr},     {"reach", search.reach},    {"ratios", nullptr}};
  std::map<std::pair<bool, int>, std::vector<const StoredFinding*>> groups;
  for (const StoredFinding& each : run.findings) groups[{each.waiver.empty(), each.group}].push_back(&each);
  for (const auto& [key, members] : groups) data[key.first ? "open" : "waived"].push_back(group_data(members));
  for (const RoutineCounts& each : search.ratios.value_or(std::vector<RoutineCounts>()))
    data["ratios"].emplace_back(each)["dtype"] = name_of(each.dtype);
  return data;
}

TemplateData provenance_data(const RunData& run) {
  TemplateData subjects;
  Row libraries;
  for (const RunSubject& each : run.subjects) {
    subjects.emplace_back(stored_json<Identity>(each))
        .update({{"label", each.label}, {"mode", each.mode}, {"commit", each.commit}});
    add_once(libraries, each.library);
  }
  // Quoting keeps the command on its one line of a code block.
  const std::string command = fmt::to_string(fmt::join(run.command | std::views::transform(shell_word), " "));
  return {{"started", run.started},          {"command", verbatim(command)},        {"subjects", subjects},
          {"libraries", libraries},          {"machine", stored_json(run.machine)}, {"version", run.assay.version},
          {"seed", std::to_string(run.seed)}};
}

}  // namespace

std::string run_markdown(const RunData& run) {
  const Digest digest = digest_of(run);
  TemplateData data = provenance_data(run);
  data.update(digest_data(digest));
  data.update({{"spectra", spectra_table(run)}, {"spare_digits", spare_digits}});
  if (!run.study.empty()) data["study"] = verbatim(study_markdown(run.study));
  if (run.authorship) data["authorship"] = stored_json(*run.authorship);
  if (run.campaign) data["campaign"] = *run.campaign;
  if (run.ledger && !run.ledger->empty()) data["ledger"] = ledger_table(*run.ledger);
  if (run.gate) data["gate"] = verbatim(gate_markdown(*run.gate));
  if (!run.gate && !run.coverage.empty()) data["coverage"] = coverage_table(run.coverage);
  if (run.search && !run.gate) data[run.cases.empty() ? "search" : "further_search"] = search_data(run);
  if (!digest.comparisons.empty())
    data.update({{"timings", verbatim(timings_markdown(digest.comparisons) + gaps_markdown(run.measurements))},
                 {"regimes", regime_table(digest.comparisons)}});
  for (std::size_t i = 0; i < run.explanations.size(); ++i)
    data["explanations"].push_back(verbatim(explanation_markdown(run.explanations[i], chart_file(i))));
  return render("run.md", data);
}

std::string run_text(const RunData& run) { return render("run.txt", digest_data(digest_of(run))); }

std::string search_text(const RunData& run, const std::filesystem::path& folder) {
  TemplateData data = digest_data(digest_of(run));
  data.update({{"search", search_data(run)}, {"folder", (folder / "").string()}});
  return render("search.txt", data);
}

}  // namespace assay
