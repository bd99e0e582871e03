#include "report/site.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/hash.h"
#include "base/installation.h"
#include "host/environment.h"
#include "record/anonymous.h"
#include "report/escape.h"
#include "report/explanations.h"
#include "report/finding_text.h"
#include "report/gap_text.h"
#include "report/render.h"
#include "report/timings.h"

namespace assay {
namespace {

constexpr std::size_t gaps_per_subject = 5;

std::string entry_page(const std::string& workload) { return fmt::format("entry-{:.12}.html", content_hash(workload)); }

std::string pairing_text(const Pairing& pairing) {
  return fmt::format("{} / {}{}", pairing.subject, pairing.baseline,
                     pairing.threads > 1 ? fmt::format(", {} threads", pairing.threads) : "");
}

const Json& layout_named(const char* name) {
  static const Json layouts = read_json(installation().resources / "templates/site/layouts.json");
  return member(layouts, name);
}

// A chart of time ratios for Plotly. That reads markup in labels, so they are escaped once more than other text.
class RatioChart {
 public:
  void start_curve(const Pairing& pairing) { traces_.push_back({{"name", xml_text(pairing_text(pairing))}}); }

  template <class X>
  void add_point(const X& x, const Interval& ratio, const std::string& label) {
    Json& trace = traces_.back();
    trace["x"].push_back(x);
    trace["y"].push_back(ratio.estimate);
    trace["error_y"]["array"].push_back(ratio.high - ratio.estimate);
    trace["error_y"]["arrayminus"].push_back(ratio.estimate - ratio.low);
    trace["text"].push_back(xml_text(label));
  }

  [[nodiscard]] std::string figure(const char* layout) const {
    return json_text({{"data", traces_}, {"layout", layout_named(layout)}});
  }

 private:
  Json traces_;
};

TemplateData causes_data(const Explanation& explanation) {
  const std::vector<Share> shares = shares_of(explanation);
  Json bars{{"type", "bar"}, {"orientation", "h"}};
  for (const Share& each : shares) {
    bars["y"].push_back(each.problem.empty() ? each.cause : each.cause + " (not measured)");
    bars["x"].push_back(each.share.estimate);
    bars["error_x"]["array"].push_back(each.share.high - each.share.estimate);
    bars["error_x"]["arrayminus"].push_back(each.share.estimate - each.share.low);
    bars["marker"]["color"].push_back(&each == &shares.back() ? "#aaa" : "#e8853d");
  }
  return {
      {"workload", explanation.workload},
      {"sentence", explanation_sentence(explanation)},
      {"figure", shares.empty() ? "" : json_text({{"data", Json::array({bars})}, {"layout", layout_named("shares")}})}};
}

TemplateData finding_data(const History& history, const TrackedFinding& finding) {
  return {{"title", title_of(finding)},
          {"id", finding.id()},
          {"facts", facts_table(history, finding)},
          {"upstream", finding.note.upstream},
          {"record", shell_word(anonymous(history.record.string()))},
          {"history", history_table(finding)},
          {"explanation", finding.explanation != nullptr ? causes_data(*finding.explanation) : TemplateData()},
          {"entry", finding.is_gap() ? entry_page(finding.latest->gap.entry().workload) : ""}};
}

// A row for each pairing and regime, from each workload's latest ratio.
Table latest_regimes_table(const Timelines& timelines) {
  std::map<std::pair<Pairing, std::string>, std::vector<const TimedEntry*>> groups;
  for (const auto& [workload, by_pairing] : timelines) {
    for (const auto& [pairing, timeline] : by_pairing)
      groups[{pairing, timeline.back().second->regime}].push_back(timeline.back().second);
  }
  Table table{{"Subjects", "Machine", "Regime", "Faster", "On par", "Slower", "Inconclusive", "Invalid", "Mean ratio"}};
  for (const auto& [key, entries] : groups) {
    Row& row = table.emplace_back(Row{pairing_text(key.first), key.first.machine, regime_text(key.second)});
    for (const Speed speed : regime_verdicts)
      row.push_back(std::to_string(std::ranges::count(entries, speed, &TimedEntry::verdict)));
    std::vector<double> ratios;
    for (const TimedEntry* each : entries) {
      if (each->verdict != Speed::invalid) ratios.push_back(each->ratio.estimate);
    }
    row.push_back(mean_ratio_text(ratios));
  }
  return table;
}

TemplateData overview_data(const History& history, const Timelines& timelines) {
  TemplateData data{{"findings", history.findings.size()}, {"runs", history.runs.size()}, {"gaps", nullptr}};
  data.update({{"problems", history.problems}, {"regimes", latest_regimes_table(timelines)}, {"wrong", nullptr}});
  if (!history.runs.empty()) data["latest"] = history.runs.back().started;
  std::map<std::string, std::map<std::string, int>> counts;
  std::map<std::string, std::size_t> gaps;
  // By subject and op, the id of the finding of the lowest order.
  std::map<std::string, std::map<std::string, std::string>> wrong;
  for (const TrackedFinding& each : history.findings) {
    const std::string subject = each.subject().name();
    ++counts[subject][each.state != FindingState::open ? std::string(name_of(each.state))
                      : each.is_gap()                  ? "slow"
                                                       : "wrong"];
    if (each.is_open() && !each.is_gap()) wrong[subject].emplace(each.latest->topic, each.id());
    if (!each.is_open() || !each.is_gap() || ++gaps[subject] > gaps_per_subject) continue;
    data["gaps"].push_back({{"id", each.id()},
                            {"workload", gap_topic(each.latest->gap)},
                            {"subject", subject},
                            {"baseline", each.baseline().name()},
                            {"ratio", interval_text(each.latest->gap.ratio)},
                            {"cause", top_cause_of(each)}});
  }
  for (const auto& [subject, ops] : wrong) {
    TemplateData& row = data["wrong"].emplace_back(TemplateData{{"subject", subject}});
    for (const auto& [op, id] : ops) row["ops"].push_back({{"name", op}, {"id", id}});
  }
  for (const auto& [subject, own] : counts) data["counts"].push_back({{"subject", subject}, {"states", own}});
  return data;
}

// The last number in a name, and the name with a mark in place of each number.
std::pair<double, std::string> size_and_family(const std::string& name) {
  constexpr std::size_t most_digits = 15;
  std::pair<double, std::string> result{1, ""};
  for (std::size_t at = 0; at < name.size();) {
    const std::string digits = name.substr(at, std::min(name.find_first_not_of("0123456789", at) - at, most_digits));
    if (!digits.empty()) result.first = std::stod(digits);
    result.second += digits.empty() ? name[at] : '#';
    at += std::max<std::size_t>(digits.size(), 1);
  }
  return result;
}

TemplateData speed_data(const Timelines& timelines) {
  using Curves = std::map<std::pair<Pairing, std::string>, std::multimap<double, const TimedEntry*>>;
  std::map<std::pair<std::string, std::string>, Curves> suites;
  for (const auto& [workload, by_pairing] : timelines) {
    const auto [size, family] = size_and_family(workload);
    const std::size_t slash = workload.find('/');
    for (const auto& [pairing, timeline] : by_pairing) {
      const TimedEntry& latest = *timeline.back().second;
      const std::string suite = slash != std::string::npos ? workload.substr(0, slash) : regime_text(latest.regime);
      if (latest.verdict != Speed::invalid) suites[{suite, pairing.machine}][{pairing, family}].emplace(size, &latest);
    }
  }
  TemplateData charts;
  for (const auto& [suite, curves] : suites) {
    RatioChart chart;
    for (const auto& [key, points] : curves) {
      chart.start_curve(key.first);
      for (const auto& [size, entry] : points) chart.add_point(size, entry->ratio, entry->workload);
    }
    charts.push_back({{"suite", suite.first}, {"machine", suite.second}, {"figure", chart.figure("sizes")}});
  }
  return {{"charts", charts}};
}

TemplateData entry_data(const std::string& workload, const std::map<Pairing, Timeline>& by_pairing) {
  TemplateData data{{"title", workload}, {"charts", nullptr}};
  std::map<std::pair<std::string, std::string>, RatioChart> charts;
  for (auto [pairing, timeline] : by_pairing) {
    const auto [last_run, latest] = timeline.back();
    data["pairings"].push_back(
        {{"subjects", pairing_text(pairing)},
         {"machine", pairing.machine},
         {"runs", timeline.size()},
         {"verdict", name_of(latest->verdict)},
         {"ratio", latest->verdict == Speed::invalid ? latest->reason : interval_text(latest->ratio)}});
    std::erase_if(timeline, [](const auto& each) { return each.second->verdict == Speed::invalid; });
    if (timeline.empty()) continue;
    RatioChart& chart = charts[{pairing.machine, last_run->cpu}];
    chart.start_curve(pairing);
    for (const auto& [run, entry] : timeline)
      chart.add_point(run->started, entry->ratio, "version " + run->subjects[entry->subject].version);
  }
  for (const auto& [key, chart] : charts)
    data["charts"].push_back({{"machine", key.first}, {"cpu", key.second}, {"figure", chart.figure("dates")}});
  return data;
}

// The latest explanation of each gap, from the largest down.
TemplateData all_causes_data(const History& history) {
  std::map<std::tuple<std::string, Both<std::string>, int, std::string>, const Explanation*> latest;
  for (const RunSummary& run : history.runs) {
    for (const Explanation& each : run.explanations)
      latest[{each.workload, each.subjects, each.threads, run.machine}] = &each;
  }
  std::multimap<double, const Explanation*> by_size;
  for (const auto& [key, each] : latest) by_size.emplace(-std::abs(std::log(each->ratio().estimate)), each);
  TemplateData explanations;
  for (const auto& [size, each] : by_size) explanations.push_back(causes_data(*each));
  return {{"explanations", explanations}};
}

TemplateData matrix_data(const std::map<std::string, SubjectGrades>& subjects) {
  TemplateData data{{"subjects", nullptr}};
  for (const Grade grade : all_grades) data["grades"].push_back(name_of(grade));
  for (const auto& [name, own] : subjects) data["subjects"].push_back(version_text(*own.latest.subject));
  for (const Op& op : op_table()) {
    TemplateData& row = data["ops"].emplace_back(TemplateData{{"name", op.name}});
    for (const auto& [name, own] : subjects) {
      TemplateData& cells = row["subjects"].emplace_back();
      for (const Check check : all_checks) {
        const OpGrade* cell = own.find(op, check);
        cells.push_back({{"check", name_of(check)},
                         {"grade", cell != nullptr ? name_of(cell->grade) : "unchecked"},
                         {"finding", cell != nullptr && cell->finding != nullptr ? cell->finding->id() : ""}});
      }
    }
  }
  return data;
}

TemplateData unchecked_ops_data(const SubjectGrades& own) {
  TemplateData data{{"never_run", nullptr}, {"unsupported", nullptr}, {"checks", nullptr}};
  std::map<Check, std::vector<std::string>> undecided;
  for (const Op& op : op_table()) {
    std::set<Grade> grades;
    for (const Check check : all_checks) {
      if (const OpGrade* cell = own.find(op, check)) grades.insert(cell->grade);
    }
    if (grades.empty() || grades == std::set{Grade::unsupported}) {
      data[grades.empty() ? "never_run" : "unsupported"].push_back(op.name);
      continue;
    }
    for (const Check check : all_checks) {
      if (const OpGrade* cell = own.find(op, check); cell == nullptr || !is_decided(cell->grade))
        undecided[check].push_back(op.name);
    }
  }
  for (const auto& [check, ops] : undecided) data["checks"].push_back({{"name", name_of(check)}, {"ops", ops}});
  return data;
}

TemplateData unchecked_data(const History& history, const Timelines& timelines,
                            const std::vector<std::string>& workloads) {
  TemplateData data{{"problems", nullptr}, {"subjects", nullptr}, {"untimed", nullptr}, {"invalid", nullptr}};
  data["workloads"] = workloads;
  for (const std::string& problem : history.problems) data["problems"].push_back(fit_for_record(problem));
  for (const auto& [name, own] : latest_grades(history))
    data["subjects"].emplace_back(unchecked_ops_data(own))["name"] = version_text(*own.latest.subject);
  std::map<Pairing, std::vector<std::string>> untimed;
  for (const auto& [workload, by_pairing] : timelines) {
    for (const auto& [pairing, timeline] : by_pairing) {
      std::erase(untimed.try_emplace(pairing, workloads).first->second, workload);
      if (const TimedEntry& latest = *timeline.back().second; latest.verdict == Speed::invalid)
        data["invalid"].push_back({{"workload", workload},
                                   {"page", entry_page(workload)},
                                   {"subjects", pairing_text(pairing)},
                                   {"reason", latest.reason}});
    }
  }
  for (const auto& [pairing, names] : untimed)
    data["untimed"].push_back(
        {{"subjects", pairing_text(pairing)}, {"machine", pairing.machine}, {"workloads", names}});
  return data;
}

}  // namespace

void render_site(const History& history, const std::vector<std::string>& workloads, const PageSink& sink) {
  const auto page = [&](const std::string& file, const TemplateData& data) {
    sink(file, render("site/" + file, data));
  };
  TemplateData findings;
  for (const TrackedFinding& each : history.findings) {
    sink("finding-" + each.id() + ".html", render("site/finding.html", finding_data(history, each)));
    findings.push_back({{"id", each.id()}, {"state", name_of(each.state)}, {"title", title_of(each)}});
  }
  const Timelines timelines = timelines_of(history);
  TemplateData entries;
  for (const auto& [workload, by_pairing] : timelines) {
    sink(entry_page(workload), render("site/entry.html", entry_data(workload, by_pairing)));
    std::size_t comparisons = 0;
    for (const auto& [pairing, timeline] : by_pairing) comparisons += timeline.size();
    entries.push_back({{"workload", workload},
                       {"page", entry_page(workload)},
                       {"regime", by_pairing.begin()->second.back().second->regime},
                       {"comparisons", comparisons}});
  }
  page("index.html", overview_data(history, timelines));
  page("findings.html", {{"findings", findings}});
  page("matrix.html", matrix_data(latest_grades(history)));
  page("speed.html", speed_data(timelines));
  page("history.html", {{"entries", entries}});
  page("causes.html", all_causes_data(history));
  page("coverage.html", unchecked_data(history, timelines, workloads));
}

}  // namespace assay
