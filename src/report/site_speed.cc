#include <fmt/ranges.h>

#include <cmath>
#include <ranges>
#include <set>

#include "base/json.h"
#include "report/escape.h"
#include "report/explanations.h"
#include "report/site.h"
#include "report/timings.h"

namespace assay {
namespace {

// Plotly reads markup in labels, so they are escaped once more than other text.
class RatioChart {
 public:
  void add_point(const std::string& curve, const Json& x, const Interval& ratio, const std::string& label) {
    Json& trace = traces_[curve];
    trace["name"] = xml_text(curve);
    trace["x"].push_back(x);
    trace["y"].push_back(ratio.estimate);
    trace["low"].push_back(ratio.low);
    trace["high"].push_back(ratio.high);
    trace["text"].push_back(xml_text(label));
  }

  // Empty where no curve has two points.
  [[nodiscard]] std::string figure() const {
    const bool has_line = std::ranges::any_of(traces_, [](const auto& each) { return each.second["x"].size() > 1; });
    return has_line ? json_text(mapped(traces_ | std::views::values, std::identity())) : "";
  }

 private:
  std::map<std::string, Json> traces_;
};

// Times can be set side by side only where they agree in all of this.
struct Field {
  bool is_of_other_modes = false;
  std::string machine;
  int threads = 1;
  std::vector<std::string> entrants;

  auto operator<=>(const Field&) const = default;
};

struct Finish {
  const RunSummary* run = nullptr;
  const Race* race = nullptr;

  // Its library's, with the mode unless that is its best.
  [[nodiscard]] std::string name_at(std::size_t subject) const {
    return race->is_of_best ? run->subjects[subject].owner()
                            : run->subjects[subject].owner() + ":" + run->subjects[subject].mode;
  }
  [[nodiscard]] double over_fastest(const Race::Lap& lap) const { return lap.seconds / race->laps[0].seconds; }

  // A lead within the least gap is none.
  [[nodiscard]] std::set<std::string> leaders() const {
    std::set<std::string> names;
    for (const Race::Lap& lap : race->laps) {
      if (over_fastest(lap) <= least_gap) names.insert(name_at(lap.subject));
    }
    return names;
  }
};

using Finishes = std::map<std::string, Finish, NaturalOrder>;

// The latest of each workload.
std::map<Field, Finishes> finishes_by_field(const Site& site) {
  std::map<Field, Finishes> fields;
  for (const RunSummary& run : site.history->runs) {
    for (const Race& race : run.races) {
      const Finish finish{&run, &race};
      std::vector<std::string> names = mapped(race.entrants, [&](std::size_t each) { return finish.name_at(each); });
      std::ranges::sort(names);
      fields[{!race.is_of_best, site.machine_of(run), race.threads, names}][race.workload] = finish;
    }
  }
  return fields;
}

// The last number in a name, and the name with * for that number, or for every number.
std::pair<double, std::string> size_and_family(const std::string& name, bool masks_all) {
  constexpr const char* digits = "0123456789";
  std::pair<double, std::string> result{0, name};
  for (std::size_t end = name.find_last_of(digits); end != std::string::npos;
       end = result.second.find_last_of(digits)) {
    const std::size_t start = result.second.find_last_not_of(digits, end) + 1;
    if (result.first == 0) result.first = std::strtod(name.substr(start, end + 1 - start).c_str(), nullptr);
    result.second.replace(start, end + 1 - start, "*");
    if (!masks_all) break;
  }
  return result;
}

// Workloads that differ in their last number go together. So do the others, where they differ in numbers alone.
std::map<std::string, std::multimap<double, Finish>, NaturalOrder> families_of(const Finishes& finishes) {
  std::map<std::string, int> members;
  for (const auto& [name, finish] : finishes) ++members[size_and_family(name, false).second];
  std::map<std::string, std::multimap<double, Finish>, NaturalOrder> families;
  for (const auto& [name, finish] : finishes) {
    const auto [size, family] = size_and_family(name, members[size_and_family(name, false).second] == 1);
    families[family].emplace(size, finish);
  }
  return families;
}

// What a reader must know before choosing a library by that time.
std::string remark_on(const Race::Lap& lap) {
  constexpr double noticeable_seconds = 1;
  std::vector<std::string> parts =
      mapped(lap.untimed_modes, [](const std::string& mode) { return mode + " mode failed or took too long"; });
  if (lap.prepare_seconds >= noticeable_seconds) parts.push_back(duration_text(lap.prepare_seconds) + " to prepare");
  return fmt::format("{}", fmt::join(parts, "; "));
}

Table times_of(const std::string& workload, const std::map<Field, Finishes>& fields) {
  Table table{{"Library", "One call", "To prepare", "Mode", "Machine", "Threads"}};
  for (const auto& [field, finishes] : fields) {
    const auto found = finishes.find(workload);
    if (found == finishes.end()) continue;
    for (const Race::Lap& lap : found->second.race->laps)
      table.push_back({found->second.name_at(lap.subject), duration_text(lap.seconds),
                       duration_text(lap.prepare_seconds), lap.mode, field.machine, std::to_string(field.threads)});
  }
  return table;
}

TemplateData finish_row(const Finish& finish, const Field& field) {
  const Race& race = *finish.race;
  TemplateData row{{"workload", race.workload},
                   {"page", page_of("entry", race.workload)},
                   {"regime", regime_text(race.regime)},
                   {"leaders", finish.leaders()},
                   {"is_unsteady", !finish.run->is_steady}};
  for (const std::string& name : field.entrants) {
    const auto lap =
        std::ranges::find(race.laps, name, [&](const Race::Lap& each) { return finish.name_at(each.subject); });
    row["cells"].push_back(lap == race.laps.end() ? TemplateData{{"time", ""}, {"remark", ""}}
                                                  : TemplateData{{"time", duration_text(lap->seconds)},
                                                                 {"ratio", finish.over_fastest(*lap)},
                                                                 {"leads", finish.leaders().contains(name)},
                                                                 {"remark", remark_on(*lap)},
                                                                 {"mode", race.is_of_best ? lap->mode : ""}});
  }
  return row;
}

// Nothing for a family of one size.
void add_curves(const std::string& family, const std::multimap<double, Finish>& members, TemplateData& curves) {
  RatioChart chart;
  std::vector<std::string> crossings;
  // Those that have led all the way since the last crossing.
  std::set<std::string> leaders = members.begin()->second.leaders();
  double last_size = members.begin()->first;
  for (const auto& [size, finish] : members) {
    for (const Race::Lap& lap : finish.race->laps) {
      const double ratio = finish.over_fastest(lap);
      if (size > 0 && std::isfinite(size))
        chart.add_point(finish.name_at(lap.subject), size, {ratio, ratio, ratio},
                        finish.race->workload + ", " + duration_text(lap.seconds));
    }
    std::set<std::string> kept;
    std::ranges::set_intersection(leaders, finish.leaders(), std::inserter(kept, kept.end()));
    if (kept.empty())
      crossings.push_back(fmt::format("The lead passes from {} to {} between {} and {}.", fmt::join(leaders, " and "),
                                      fmt::join(finish.leaders(), " and "), last_size, size));
    leaders = kept.empty() ? finish.leaders() : kept;
    last_size = size;
  }
  if (crossings.empty()) crossings.push_back(fmt::format("Fastest at every size: {}.", fmt::join(leaders, " and ")));
  if (const std::string figure = chart.figure(); !figure.empty())
    curves.push_back({{"family", family},
                      {"regime", regime_text(members.begin()->second.race->regime)},
                      {"figure", figure},
                      {"crossings", crossings}});
}

TemplateData field_data(const Field& field, const Finishes& finishes) {
  TemplateData data{{"machine", field.machine},
                    {"threads", field.threads},
                    {"entrants", field.entrants},
                    {"modes", field.is_of_other_modes ? "other" : "best"},
                    {"curves", TemplateData::array()}};
  for (const auto& [family, members] : families_of(finishes)) add_curves(family, members, data["curves"]);
  data["rows"] = mapped(finishes | std::views::values, [&](const Finish& each) { return finish_row(each, field); });
  return data;
}

TemplateData entry_data(const Site& site, const std::string& workload, const std::map<Pairing, Timeline>& by_pairing) {
  TemplateData data{{"title", workload}, {"charts", nullptr}, {"faults", nullptr}, {"explanations", nullptr}};
  Table table{{"Subject", "Against", "Latest time ratio", "Verdict", "Machine", "Threads", "Runs"}};
  std::map<std::string, RatioChart> charts;
  for (const auto& [pairing, timeline] : by_pairing) {
    const auto [last_run, latest] = timeline.back();
    table.push_back({pairing.subject, pairing.baseline,
                     latest->verdict == Speed::invalid ? latest->reason : interval_text(latest->ratio),
                     fmt::format("{}{}", name_of(latest->verdict), last_run->is_steady ? "" : ", in an unsteady run"),
                     site.machine_of(*last_run), std::to_string(pairing.threads), std::to_string(timeline.size())});
    for (const auto& [run, entry] : timeline) {
      if (entry->verdict == Speed::invalid) continue;
      charts[site.machine_of(*run)].add_point(
          fmt::format("{} / {}{}", pairing.subject, pairing.baseline,
                      pairing.threads > 1 ? fmt::format(", {} threads", pairing.threads) : ""),
          run->started, entry->ratio,
          fmt::format("version {}{}", run->subjects[entry->subject].version, run->is_steady ? "" : ", unsteady"));
    }
  }
  data["table"] = table;
  for (const auto& [machine, chart] : charts) {
    if (const std::string figure = chart.figure(); !figure.empty())
      data["charts"].push_back({{"machine", machine}, {"figure", figure}});
  }
  for (const Fault& fault : site.faults) {
    const auto is_on_it = [&](const TrackedFinding* each) {
      return std::ranges::count(each->latest->gap.entries, workload, &Gap::Entry::workload) > 0;
    };
    if (std::ranges::any_of(fault.findings, is_on_it)) data["faults"].push_back(fault_row(fault));
  }
  for (const RunSummary& run : site.history->runs) {
    for (const Explanation& each : run.explanations) {
      if (each.workload == workload)
        data["explanations"].push_back(
            fmt::format("{}, on {}: {}", run.started, site.machine_of(run), explanation_sentence(each)));
    }
  }
  return data;
}

}  // namespace

void render_speed_pages(const Site& site) {
  TemplateData data{{"title", "Speed"}, {"fields", nullptr}, {"has_best", false}};
  std::set<std::string> regimes;
  std::set<std::string> machines;
  const std::map<Field, Finishes> fields = finishes_by_field(site);
  std::vector<const std::pair<const Field, Finishes>*> largest_first =
      mapped(fields, [](const auto& each) { return &each; });
  std::ranges::stable_sort(largest_first, std::greater(), [](const auto* each) { return each->second.size(); });
  for (const auto* each : largest_first) {
    data["fields"].push_back(field_data(each->first, each->second));
    if (!each->first.is_of_other_modes) data["has_best"] = true;
    machines.insert(each->first.machine);
    for (const auto& [name, finish] : each->second) regimes.insert(regime_text(finish.race->regime));
  }
  data.update({{"regimes", regimes}, {"machines", machines}});
  site.page("speed.html", "speed", std::move(data));
  for (const auto& [workload, by_pairing] : site.timelines) {
    TemplateData entry = entry_data(site, workload, by_pairing);
    entry["times"] = times_of(workload, fields);
    site.page(page_of("entry", workload), "entry", std::move(entry));
  }
}

}  // namespace assay
