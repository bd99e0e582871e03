#include "report/timings.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/lists.h"
#include "host/environment.h"
#include "report/render.h"
#include "subject/label.h"

namespace assay {
namespace {

constexpr const char* absent = "-";
// The order of the verdicts' columns in a summary by regime.
constexpr std::array regime_verdicts{Speed::faster, Speed::on_par, Speed::slower, Speed::inconclusive, Speed::invalid};

std::string mean_ratio_text(const std::vector<double>& ratios) {
  double logs = 0;
  for (const double ratio : ratios) logs += std::log(ratio);
  return ratio_text(std::exp(logs / static_cast<double>(ratios.size())));
}

std::string optional_duration(const std::optional<double>& seconds) {
  return seconds ? duration_text(*seconds) : absent;
}

std::string verification_text(const std::optional<Verdict>& verdict) {
  if (!verdict) return absent;
  if (verdict->basis == Basis::none) return std::string(name_of(verdict->grade));
  return fmt::format("{} ({})", name_of(verdict->grade), name_of(verdict->basis));
}

std::string value_text(std::complex<double> value) {
  return fmt::format("{:.15g}", value.real()) + (value.imag() == 0 ? "" : fmt::format(" {:+.2g}i", value.imag()));
}

// The label, with the mode unless the label names it or the subject has but one.
std::string side_text(const Standing& side) {
  const bool is_plain = side.mode.empty() || parse_label(side.label).mode == side.mode;
  return is_plain ? side.label : fmt::format("{} ({})", side.label, side.mode);
}

std::string distance_text(const Standing& side) {
  if (!side.over_fastest) return absent;
  return *side.over_fastest == 1 ? "fastest" : fmt::format("{} × {}", ratio_text(*side.over_fastest), side.fastest);
}

std::string payback_text(const Comparison& each) {
  const std::optional<double> calls = each.payback_calls();
  return calls ? fmt::format(", after {:.0f} calls", *calls) : "";
}

Table ratio_table(const std::vector<Comparison>& comparisons) {
  Table table{{"Workload", "Threads", "Subject", "Time", "Baseline", "Time", "Ratio", "95% interval", "Verdict"}};
  for (const Comparison& each : comparisons) {
    const std::optional<Interval>& ratio = each.ratio;
    table.push_back({each.workload, std::to_string(each.threads), side_text(each.subject),
                     optional_duration(each.subject.seconds), side_text(each.baseline),
                     optional_duration(each.baseline.seconds), ratio ? ratio_text(ratio->estimate) : absent,
                     ratio ? fmt::format("{} to {}", ratio_text(ratio->low), ratio_text(ratio->high)) : absent,
                     verdict_text(each) + payback_text(each)});
  }
  return table;
}

// The rows that `rows_of` gives for each side, after its workload and label. A side of several comparisons has one.
template <class Rows>
Table side_table(const std::vector<Comparison>& comparisons, Row headings, Rows rows_of) {
  headings.insert(headings.begin(), {"Workload", "Subject"});
  Table table{headings};
  for (const Comparison& each : comparisons) {
    for (const Standing* side : {&each.subject, &each.baseline}) {
      for (Row& row : rows_of(each, *side)) {
        row.insert(row.begin(), {each.workload, side->label});
        add_once(table, std::move(row));
      }
    }
  }
  return table;
}

Table setup_table(const std::vector<Comparison>& comparisons) {
  return side_table(comparisons, {"Threads", "Prepare", "Peak memory", "Of peak speed", "Time", "Outputs"},
                    [](const Comparison& each, const Standing& side) {
                      return Table{Row{std::to_string(each.threads), optional_duration(side.prepare_seconds),
                                       side.peak_bytes ? fmt::format("{:.1f} MB", *side.peak_bytes / 1e6) : absent,
                                       side.share ? fmt::format("{:.2f}%", 100 * *side.share) : absent,
                                       distance_text(side), verification_text(side.verification)}};
                    });
}

Table modes_table(const std::vector<Comparison>& comparisons) {
  return side_table(comparisons, {"Mode", "Time", "Prepare", ""}, [](const Comparison&, const Standing& side) {
    return mapped(side.trials, [&](const ModeTrial& each) {
      if (!each.problem.empty())
        return Row{each.mode, absent, absent, fmt::format("{:.60}", last_lines(each.problem, 1))};
      return Row{each.mode, duration_text(each.seconds), duration_text(each.prepare_seconds),
                 each.mode == side.mode ? "chosen" : ""};
    });
  });
}

Table expectation_table(const std::vector<Comparison>& comparisons) {
  return side_table(comparisons, {"Output", "Got", "Expected", "Within", "Holds"},
                    [](const Comparison&, const Standing& side) {
                      Table rows;
                      for (const Observation& each : side.observations) {
                        rows.push_back({each.expected.output, value_text(each.got), value_text(each.expected.value),
                                        fmt::format("{:g}", each.expected.tolerance), each.holds() ? "yes" : "no"});
                      }
                      return rows;
                    });
}

std::vector<std::string> reasons(const std::vector<Comparison>& comparisons) {
  std::vector<std::string> lines;
  for (const Comparison& each : comparisons) {
    for (const Standing* side : {&each.subject, &each.baseline}) {
      if (!side->problem.empty())
        add_once(lines, fmt::format("{} on {}: {}", each.workload, side->label, side->problem));
      for (const ModeTrial& trial : side->trials) {
        if (trial.is_untimed() && trial.mode != side->mode)
          add_once(lines, fmt::format("{} on {}, in {} mode{}: {}", each.workload, side->label, trial.mode,
                                      trial.failed ? "" : ", which may be its fastest", trial.problem));
      }
    }
    if (!each.ratio && each.subject.problem.empty() && each.baseline.problem.empty()) {
      add_once(lines, fmt::format("{}: {}", each.workload, each.reason));
    }
  }
  return lines;
}

TemplateData timings_data(const std::vector<Comparison>& comparisons, const std::vector<std::string>& problems) {
  return {{"ratios", ratio_table(comparisons)},
          {"reasons", problems},
          {"details", std::vector{setup_table(comparisons), modes_table(comparisons), expectation_table(comparisons)}}};
}

using Comparisons = std::vector<const Comparison*>;

std::string count_text(const Comparisons& group, Speed verdict) {
  const auto all = std::ranges::count(group, verdict, &Comparison::verdict);
  const auto is_tried = [&](const Comparison* each) { return each->verdict == verdict && each->confirmation; };
  if (std::ranges::none_of(group, is_tried)) return std::to_string(all);
  const auto is_confirmed = [&](const Comparison* each) { return each->verdict == verdict && each->is_confirmed(); };
  return fmt::format("{} ({} confirmed)", all, std::ranges::count_if(group, is_confirmed));
}

// The geometric mean, the least and the largest.
Row ratio_cells(const Comparisons& group) {
  std::vector<std::pair<double, std::string>> ratios;
  std::vector<double> estimates;
  for (const Comparison* each : group) {
    if (!each->ratio) continue;
    ratios.emplace_back(each->ratio->estimate, each->workload);
    estimates.push_back(each->ratio->estimate);
  }
  if (ratios.empty()) return Row(3, "-");
  const auto named = [](const auto& each) { return fmt::format("{} ({})", ratio_text(each.first), each.second); };
  return {mean_ratio_text(estimates), named(std::ranges::min(ratios)), named(std::ranges::max(ratios))};
}

}  // namespace

std::string timings_text(const std::vector<Comparison>& comparisons) {
  std::vector<std::string> problems = reasons(comparisons);
  std::ranges::transform(problems, problems.begin(), fit_for_record);
  return comparisons.empty() ? "" : render("timings.txt", timings_data(comparisons, problems));
}

std::string timings_markdown(const std::vector<Comparison>& comparisons) {
  return comparisons.empty() ? "" : render("timings.md", timings_data(comparisons, reasons(comparisons)));
}

std::string regime_text(const std::string& regime) { return regime.empty() ? "other" : regime; }

Table regime_table(const std::vector<Comparison>& comparisons) {
  std::map<std::tuple<std::string, int, std::string, std::string>, Comparisons> groups;
  for (const Comparison& each : comparisons)
    groups[{regime_text(each.regime), each.threads, each.subject.label, each.baseline.label}].push_back(&each);
  Table table{{"Regime", "Threads", "Subject", "Baseline", "Faster", "On par", "Slower", "Inconclusive", "Invalid",
               "Mean ratio", "Least", "Largest"}};
  for (const auto& [key, group] : groups) {
    const auto& [regime, threads, subject, baseline] = key;
    Row& row = table.emplace_back(Row{regime, std::to_string(threads), subject, baseline});
    for (const Speed verdict : regime_verdicts) row.push_back(count_text(group, verdict));
    std::ranges::move(ratio_cells(group), std::back_inserter(row));
  }
  return table;
}

std::string machine_text(const Digest& digest) {
  std::string text;
  for (const auto& [threads, peak] : digest.peaks) {
    const std::string from =
        peak.least_bandwidth < peak.most_bandwidth ? fmt::format("{:.0f} to ", peak.least_bandwidth / 1e9) : "";
    text += fmt::format("Limits on {} thread{}: {:.0f} GFLOP/s in float64, and {}{:.0f} GB/s at these sizes.\n",
                        threads, threads == 1 ? "" : "s", peak.flop_rate / 1e9, from, peak.most_bandwidth / 1e9);
  }
  if (const std::optional<Control>& control = digest.control) {
    text += fmt::format("Control: {}, ratio {}, {}; {:.0f}% of its times were disturbed. {}\n",
                        duration_text(control->seconds), interval_text(control->ratio), name_of(control->verdict),
                        100 * control->disturbed,
                        control->is_steady() ? "The machine was steady." : "The machine was NOT steady.");
  }
  return text;
}

std::string calibration_text(const std::string& label, const Calibration& calibration) {
  if (calibration.comparisons == 0) return fmt::format("{} could not be compared with itself.\n", label);
  return fmt::format(
      "{} against itself. Comparisons: {}; false gaps: {}; on par: {}; intervals that cover 1: {}.\n"
      "Slowed by a tenth, it was called slower in {} of {}.\n"
      "With this effort, this machine resolves a slowdown of {:.1f}% in {}.\n"
      "Only a slowdown of over {:.0f}% gets the verdict 'slower'.\n",
      label, calibration.comparisons, calibration.false_gaps, calibration.on_par, calibration.covering_one,
      calibration.planted_caught, calibration.planted, 100 * calibration.resolution,
      calibration.comparisons < 10 ? "each of these comparisons" : "nine of ten comparisons", 100 * (least_gap - 1));
}

std::string verdict_text(const Comparison& each) {
  const char* confirmed = each.is_confirmed() ? ", confirmed" : ", not confirmed";
  return fmt::format("{}{}", name_of(each.verdict), each.confirmation ? confirmed : "");
}

std::string interval_text(const Interval& ratio) {
  return fmt::format("{} ({} to {})", ratio_text(ratio.estimate), ratio_text(ratio.low), ratio_text(ratio.high));
}

std::string ratio_text(double ratio) {
  if (ratio >= 1e5 || ratio < 0.1) return fmt::format("{:.3g}", ratio);
  return fmt::format("{:.{}f}", ratio, ratio < 2 ? 3 : ratio < 10 ? 2 : ratio < 100 ? 1 : 0);
}

std::string duration_text(double seconds) {
  // From here on, three digits would round up to the next unit or power of ten.
  constexpr double nearly_one = 0.9995;
  const auto in_unit = [&](double size, const char* unit) {
    const double count = seconds / size;
    return fmt::format("{:.{}f} {}", count, count < 10 * nearly_one ? 2 : count < 100 * nearly_one ? 1 : 0, unit);
  };
  if (seconds >= nearly_one) return in_unit(1, "s");
  if (seconds >= 1e-3 * nearly_one) return in_unit(1e-3, "ms");
  return seconds >= 1e-6 * nearly_one ? in_unit(1e-6, "µs") : in_unit(1e-9, "ns");
}

}  // namespace assay
