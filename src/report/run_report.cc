#include "report/run_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "base/json.h"
#include "report/coverage_table.h"
#include "report/escape.h"
#include "report/explanations.h"
#include "report/findings.h"
#include "report/gate_report.h"
#include "report/markdown.h"
#include "report/regimes.h"
#include "report/spectra.h"
#include "report/study.h"
#include "report/timings.h"

namespace assay {
namespace {

std::string command_line(const Json& run) {
  Row words;
  for (const Json& word : run["command"]) words.push_back(shell_word(word));
  return fmt::format("{}", fmt::join(words, " "));
}

std::string trouble_table(const std::vector<Trouble>& troubles) {
  std::vector<Row> rows;
  for (const Trouble& each : troubles) {
    const std::string name = markdown_text(each.case_name);
    rows.push_back({markdown_text(each.worst.subject), markdown_text(each.topic), each.tally.text(),
                    fmt::format("{}", fmt::join(each.checks, ", ")),
                    each.case_file.empty() ? name : fmt::format("[{}]({})", name, each.case_file),
                    markdown_text(fmt::format("{}: {}", query_text(each.worst.query), describe(each.worst.verdict)))});
  }
  return table({"Subject", "Op", "Results", "Checks", "Worst case", "Its evidence"}, rows);
}

std::string wrong_section(const Digest& digest) {
  std::string body;
  if (!digest.failures.empty()) {
    body += trouble_table(digest.failures) + "\nTo see one again, run `assay check FILE --on SUBJECT`.\n";
  }
  for (const auto& [workload, standing] : digest.failed_workloads()) {
    body += "\n- " + markdown_text(fmt::format("{} on {}: {}", standing.label, workload, standing.problem)) + "\n";
  }
  return section("What is wrong", body.empty() ? "Nothing failed.\n" : body);
}

std::string slow_section(const Digest& digest) {
  std::vector<Row> rows;
  for (const Comparison& each : digest.slower()) {
    const Interval interval = each.ratio.value_or(Interval{});
    rows.push_back({markdown_text(each.workload), std::to_string(each.threads), markdown_text(each.subject.label),
                    markdown_text(each.baseline.label), fmt::format("{:.2f}×", interval.estimate),
                    fmt::format("{:.2f} to {:.2f}", interval.low, interval.high),
                    each.is_confirmed() ? "yes"
                    : each.confirmation ? "no"
                                        : "not tried"});
  }
  if (rows.empty()) return section("What is slow", "No subject was shown to be slower than its baseline.\n");
  return section(
      "What is slow",
      table({"Workload", "Threads", "Subject", "Baseline", "Time ratio", "95% interval", "Confirmed"}, rows));
}

std::string campaign_section(const Json& shard) {
  const std::string& anomaly = as_text(shard["anomaly"]);
  return section("Campaign",
                 markdown_text(fmt::format("Shard {}: {}. Operator: {}. Anomaly: {}.", as_text(shard["key"]),
                                           as_text(shard["shard"]), as_text(shard["operator"]),
                                           anomaly.empty() ? "none" : anomaly)) +
                     "\n");
}

std::string counts_section(const Digest& digest) {
  Row header{"Subject"};
  for (const Grade grade : all_grades) header.emplace_back(name_of(grade));
  std::vector<Row> rows;
  for (const auto& [label, tally] : digest.tallies) {
    Row& row = rows.emplace_back(Row{markdown_text(label)});
    for (const Grade grade : all_grades) row.push_back(std::to_string(tally[grade]));
  }
  return section("Results by grade", table(header, rows));
}

std::string provenance_section(const Json& run) {
  const auto cell = [](const Json& object, const char* key) {
    const Json* value = optional_member(object, key);
    if (value == nullptr) return std::string();
    return markdown_text(value->is_string() ? as_text(*value) : json_text(*value));
  };
  std::vector<Row> rows;
  for (const Json& subject : run["subjects"]) {
    rows.push_back({cell(subject, "label"), cell(subject, "version"),
                    cell(subject, "commit") + (subject.value("dirty", false) ? ", edited" : ""), cell(subject, "mode"),
                    cell(subject, "blas"), cell(subject, "worker_build")});
  }
  const Json& machine = run["machine"];
  return section("Provenance",
                 table({"Subject", "Version", "Commit", "Mode", "BLAS", "Worker build"}, rows) +
                     fmt::format("\nMachine {}: {}, {} logical cores{}. assay {}, seed {}. "
                                 "[run.json](run.json) holds every result and raw sample.\n",
                                 cell(machine, "id"), cell(machine, "cpu"), cell(machine, "logical_cores"),
                                 machine.contains("gpu") ? ", " + cell(machine["gpu"], "name") : "",
                                 cell(run["assay"], "version"), cell(run, "seed")));
}

}  // namespace

Table ledger_table(const Json& ledger) {
  Table table{{"Subject", "Patch", "Fixes", "Shown", "Evidence"}};
  for (const Json& each : ledger) {
    table.push_back({each["subject"], each["patch"], each["finding"].is_null() ? "-" : as_text(each["finding"]),
                     as_flag(each["holds"]) ? "yes" : "NO", each["evidence"]});
  }
  return table;
}

std::string run_markdown(const Json& run) {
  const Digest digest = digest_of(run);
  std::string text = fmt::format("# assay run of {}\n\n    {}\n", as_text(run["started"]), command_line(run));
  if (run.contains("study")) return text + study_markdown(run["study"]) + provenance_section(run);
  if (const Json* shard = optional_member(run, "campaign")) text += campaign_section(*shard);
  if (const Json* ledger = optional_member(run, "ledger"); ledger != nullptr && !ledger->empty())
    text += section("Patches", markdown_table(ledger_table(*ledger)));
  if (run.contains("gate")) text += gate_markdown(run["gate"]);
  text += run.contains("search") && run["cases"].empty() ? search_markdown(run) : wrong_section(digest);
  if (!digest.comparisons.empty()) {
    text += slow_section(digest);
    for (std::size_t i = 0; i < digest.explanations.size(); ++i)
      text += explanation_markdown(digest.explanations[i], chart_file(i));
    text += section("Speed by regime", markdown_table(regime_table(digest.comparisons)) + "\n" + machine_text(digest));
  }
  if (const std::string spectra = spectra_markdown(run); !spectra.empty())
    text += section("Degenerate spectra", spectra);
  if (!digest.imprecisions.empty()) {
    text += section("What is imprecise",
                    "These lose more digits than rounding explains. They fail only under `--strict`.\n\n" +
                        trouble_table(digest.imprecisions));
  }
  if (!digest.tallies.empty()) text += counts_section(digest);
  if (run.contains("coverage") && !run.contains("gate"))
    text += section("What was decided", markdown_table(coverage_table(run["coverage"])));
  if (!digest.comparisons.empty()) text += section("All timings", timings_markdown(digest.comparisons));
  return text + provenance_section(run);
}

std::string run_text(const Digest& digest) {
  std::string text;
  for (const Trouble& each : digest.failures) {
    text += fmt::format("{} {}: {} in {}\n  {}, {}: {}\n", each.worst.subject, each.topic, each.tally.text(),
                        fmt::join(each.checks, ", "), each.case_name, query_text(each.worst.query),
                        describe(each.worst.verdict));
  }
  if (!text.empty()) text += "\n";
  for (const auto& [label, tally] : digest.tallies) text += fmt::format("{}: {}\n", label, tally.text());
  if (!digest.comparisons.empty()) text += "\n" + timings_text(digest.comparisons) + "\n" + machine_text(digest);
  for (const Explanation& each : digest.explanations) text += "\n" + explanation_sentence(each) + "\n";
  return text;
}

}  // namespace assay
