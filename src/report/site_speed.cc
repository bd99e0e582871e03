#include <algorithm>
#include <cmath>
#include <regex>

#include "base/hash.h"
#include "base/json.h"
#include "report/escape.h"
#include "report/explanations.h"
#include "report/regimes.h"
#include "report/site.h"
#include "report/timings.h"

namespace assay {
namespace {

void add_point(Json& trace, const Json& x, const Interval& ratio, const std::string& label) {
  trace["x"].push_back(x);
  trace["y"].push_back(ratio.estimate);
  trace["error_y"]["array"].push_back(ratio.high - ratio.estimate);
  trace["error_y"]["arrayminus"].push_back(ratio.estimate - ratio.low);
  trace["text"].push_back(xml_text(label));
}

Json ratio_layout(const Json& x_axis) {
  const Json parity{{"type", "line"}, {"xref", "paper"},       {"x0", 0}, {"x1", 1}, {"y0", 1},
                    {"y1", 1},        {"line", {{"width", 1}}}};
  return {{"xaxis", x_axis},
          {"yaxis",
           {{"type", "log"},
            {"title", {{"text", "Time ratio, with its 95% interval"}}},
            {"autorangeoptions", {{"include", 1}}}}},
          {"shapes", Json::array({parity})}};
}

// The last number in a name, and the rest of it without numbers.
std::pair<double, std::string> size_and_family(const std::string& name) {
  static const std::regex number("[0-9]{1,15}");
  double size = 1;
  for (std::sregex_iterator each(name.begin(), name.end(), number), end; each != end; ++each)
    size = std::stod(each->str());
  return {size, std::regex_replace(name, number, "#")};
}

std::string suite_of(const std::string& workload, const TimedEntry& entry) {
  const std::size_t slash = workload.find('/');
  return slash != std::string::npos ? workload.substr(0, slash) : regime_text(entry.regime);
}

Html sizes_html(const Timelines& timelines) {
  using Curves = std::map<std::pair<Pairing, std::string>, std::multimap<double, const TimedEntry*>>;
  std::map<std::pair<std::string, std::string>, Curves> suites;
  for (const auto& [workload, by_pairing] : timelines) {
    const auto [size, family] = size_and_family(workload);
    for (const auto& [pairing, timeline] : by_pairing) {
      if (const TimedEntry& latest = *timeline.back().second; latest.verdict != Speed::invalid)
        suites[{suite_of(workload, latest), pairing.machine}][{pairing, family}].emplace(size, &latest);
    }
  }
  Html body = paragraph(suites.empty() ? "Nothing was timed."
                                       : "Each entry's latest ratio. Below 1, the subject is the faster.");
  for (const auto& [suite, curves] : suites) {
    Json traces = Json::array();
    for (const auto& [key, points] : curves) {
      Json& trace = traces.emplace_back(Json{{"name", xml_text(key.first.text())}});
      for (const auto& [size, entry] : points) add_point(trace, size, entry->ratio, entry->workload);
    }
    const Json axis{{"type", "log"}, {"title", {{"text", "Size: the last number in the entry's name"}}}};
    body += heading(fmt::format("{}, on machine {}", suite.first, suite.second)) + chart(traces, ratio_layout(axis));
  }
  return body;
}

Html entry_html(const std::map<Pairing, Timeline>& by_pairing) {
  std::map<std::string, Json> charts;
  std::vector<HtmlRow> rows;
  for (const auto& [pairing, timeline] : by_pairing) {
    Json trace{{"name", xml_text(pairing.text())}};
    for (const auto& [run, entry] : timeline) {
      if (entry->verdict != Speed::invalid)
        add_point(trace, run->started, entry->ratio, "version " + run->subjects[entry->subject].version);
    }
    const auto& [run, latest] = timeline.back();
    if (trace.contains("x"))
      charts[fmt::format("Machine {}: {}", pairing.machine, run->cpu)].push_back(std::move(trace));
    rows.push_back({pairing.text(), pairing.machine, std::to_string(timeline.size()), badge(name_of(latest->verdict)),
                    latest->verdict == Speed::invalid ? latest->reason : interval_text(latest->ratio)});
  }
  Html body = html_table({"Subjects", "Machine", "Runs", "Latest verdict", "Its time ratio"}, rows);
  for (const auto& [machine, traces] : charts)
    body += heading(machine) + chart(traces, ratio_layout({{"type", "date"}}));
  return body;
}

// The latest explanation of each gap, from the largest down.
Html causes_html(const History& history) {
  std::map<std::tuple<std::string, Both<std::string>, int, std::string>, const Explanation*> latest;
  for (const RunSummary& run : history.runs) {
    for (const Explanation& each : run.explanations)
      latest[{each.workload, each.subjects, each.threads, run.machine}] = &each;
  }
  std::multimap<double, const Explanation*> by_size;
  for (const auto& [key, each] : latest) by_size.emplace(-std::abs(std::log(each->ratio().estimate)), each);
  Html body = paragraph(latest.empty() ? "No gap was explained. 'assay explain' does that."
                                       : "Shares are measured apart, and are not rescaled to add up.");
  for (const auto& [size, each] : by_size) body += heading(each->workload) + explanation_html(*each);
  return body;
}

}  // namespace

std::string Pairing::text() const {
  return fmt::format("{} / {}{}", subject, baseline, threads > 1 ? fmt::format(", {} threads", threads) : "");
}

Timelines timelines_of(const History& history) {
  Timelines timelines;
  for (const RunSummary& run : history.runs) {
    for (const TimedEntry& each : run.timings) {
      const Pairing pairing{run.subjects[each.subject].name(), run.subjects[each.baseline].name(), each.threads,
                            run.machine};
      timelines[each.workload][pairing].emplace_back(&run, &each);
    }
  }
  return timelines;
}

std::string entry_page(const std::string& workload) { return fmt::format("entry-{:.12}.html", content_hash(workload)); }

Html explanation_html(const Explanation& explanation) {
  Json bars{{"type", "bar"}, {"orientation", "h"}};
  for (const auto& [cause, share, problem] : shares_of(explanation)) {
    bars["y"].push_back(problem.empty() ? cause : cause + " (not measured)");
    bars["x"].push_back(share.estimate);
    bars["error_x"]["array"].push_back(share.high - share.estimate);
    bars["error_x"]["arrayminus"].push_back(share.estimate - share.low);
    bars["marker"]["color"].push_back(cause == "unexplained" ? "#aaa" : "#e8853d");
  }
  Html sentence = paragraph(explanation_sentence(explanation));
  if (!bars.contains("x")) return sentence;
  return sentence +
         chart(Json::array({bars}), {{"height", 300},
                                     {"showlegend", false},
                                     {"xaxis", {{"tickformat", ".0%"}, {"title", {{"text", "Share of the gap"}}}}},
                                     {"yaxis", {{"autorange", "reversed"}, {"automargin", true}}}});
}

Html regimes_html(const Timelines& timelines) {
  std::map<std::pair<Pairing, std::string>, std::vector<const TimedEntry*>> groups;
  for (const auto& [workload, by_pairing] : timelines) {
    for (const auto& [pairing, timeline] : by_pairing)
      groups[{pairing, timeline.back().second->regime}].push_back(timeline.back().second);
  }
  Table table{{"Subjects", "Machine", "Regime", "Faster", "On par", "Slower", "Inconclusive", "Invalid", "Mean ratio"}};
  for (const auto& [key, entries] : groups) {
    Row& row = table.emplace_back(Row{key.first.text(), key.first.machine, regime_text(key.second)});
    for (const Speed speed : regime_verdicts)
      row.push_back(std::to_string(std::ranges::count(entries, speed, &TimedEntry::verdict)));
    std::vector<double> ratios;
    for (const TimedEntry* each : entries) {
      if (each->verdict != Speed::invalid) ratios.push_back(each->ratio.estimate);
    }
    row.push_back(mean_ratio_text(ratios));
  }
  return groups.empty() ? paragraph("Nothing was timed.") : html_table(table);
}

void write_speed_pages(const History& history, const Timelines& timelines, const PageSink& sink) {
  sink("speed.html", "Ratios against size", sizes_html(timelines));
  sink("causes.html", "Causes", causes_html(history));
  std::vector<HtmlRow> rows;
  for (const auto& [workload, by_pairing] : timelines) {
    sink(entry_page(workload), workload, entry_html(by_pairing));
    std::size_t ratios = 0;
    for (const auto& [pairing, timeline] : by_pairing) ratios += timeline.size();
    rows.push_back({link(workload, entry_page(workload)), by_pairing.begin()->second.back().second->regime,
                    std::to_string(ratios)});
  }
  sink("history.html", "History by entry", html_table({"Entry", "Regime", "Comparisons"}, rows));
}

}  // namespace assay
