#include <algorithm>
#include <set>

#include "record/anonymous.h"
#include "report/escape.h"
#include "report/finding_text.h"
#include "report/site.h"
#include "report/timings.h"

namespace assay {
namespace {

constexpr std::size_t gaps_per_subject = 5;

Html counts_html(const History& history) {
  std::map<std::string, std::map<std::string, int>> counts;
  for (const TrackedFinding& each : history.findings) {
    std::map<std::string, int>& own = counts[each.subject().name()];
    ++own[each.state != FindingState::open ? std::string(name_of(each.state)) : each.is_gap() ? "slow" : "wrong"];
  }
  Table table{{"Subject", "Open: wrong", "Open: slow", "Regressed", "Waived", "Fixed"}};
  for (auto& [subject, own] : counts) {
    Row& row = table.emplace_back(Row{subject});
    for (const char* key : {"wrong", "slow", "regressed", "waived", "fixed"}) row.push_back(std::to_string(own[key]));
  }
  return html_table(table);
}

// Each op links to its finding of the lowest order.
Html wrong_html(const History& history) {
  std::map<std::string, Html> ops;
  std::set<std::pair<std::string, std::string>> listed;
  for (const TrackedFinding& each : history.findings) {
    if (each.is_open() && !each.is_gap() && listed.emplace(each.subject().name(), each.incident->topic).second)
      ops[each.subject().name()] += link(each.incident->topic, finding_page(each)) + " ";
  }
  std::vector<HtmlRow> rows;
  rows.reserve(ops.size());
  for (const auto& [subject, links] : ops)
    rows.push_back({subject, Html::element("span", links, {{"class", "words"}})});
  return rows.empty() ? paragraph("No wrong result is open.")
                      : html_table({"Subject", "Ops with an open finding"}, rows);
}

Html slow_html(const History& history) {
  std::map<std::string, std::size_t> listed;
  std::vector<HtmlRow> rows;
  for (const TrackedFinding& each : history.findings) {
    if (!each.is_open() || !each.is_gap() || ++listed[each.subject().name()] > gaps_per_subject) continue;
    rows.push_back({link(each.incident->topic, finding_page(each)), each.subject().name(), each.baseline().name(),
                    interval_text(each.incident->ratio), top_cause_of(each)});
  }
  if (rows.empty()) return paragraph("No confirmed gap is open.");
  return paragraph("Each subject's largest confirmed gaps.") +
         html_table({"Workload", "Subject", "Against", "Time ratio, 95% interval", "Top cause"}, rows);
}

Html finding_html(const History& history, const TrackedFinding& finding) {
  const std::string command =
      fmt::format("assay repro {} --record {}", finding.id(), shell_word(anonymous(history.record.string())));
  Html body = html_table(facts_table(history, finding), false);
  if (!finding.note.upstream.empty()) body += paragraph(link("The library's own issue", finding.note.upstream));
  body += heading("To reproduce it") + Html::element("pre", command);
  if (finding.explanation != nullptr) body += heading("Why") + explanation_html(*finding.explanation);
  body += heading("History") + html_table(occasions_table(finding));
  return finding.is_gap() ? body + paragraph(link("All its ratios", entry_page(finding.incident->topic))) : body;
}

}  // namespace

std::string finding_page(const TrackedFinding& finding) { return fmt::format("finding-{}.html", finding.id()); }

void write_finding_pages(const History& history, const Timelines& timelines, const PageSink& sink) {
  std::vector<HtmlRow> rows;
  for (const TrackedFinding& each : history.findings) {
    sink(finding_page(each), title_of(each), finding_html(history, each));
    rows.push_back({link(each.id(), finding_page(each)), badge(name_of(each.state)), title_of(each)});
  }
  sink("findings.html", "Findings", html_table({"Id", "State", "Finding"}, rows));

  const std::string extent =
      history.runs.empty()
          ? "The record has no runs."
          : fmt::format("{} findings from {} runs, the latest of {}. One fault can make several findings.", rows.size(),
                        history.runs.size(), history.runs.back().started);
  Html body = paragraph(extent);
  if (!history.problems.empty())
    body += paragraph(link("Some files could not be read, and are left out.", "coverage.html"));
  sink("index.html", "Overview",
       body + counts_html(history) + heading("What is slow") + slow_html(history) + heading("What is wrong") +
           wrong_html(history) + heading("Speed by regime") + regimes_html(timelines));
}

}  // namespace assay
