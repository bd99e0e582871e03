#include "report/regimes.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "report/timings.h"

namespace assay {
namespace {

using Group = std::vector<const Comparison*>;

std::string count_text(const Group& group, Speed verdict) {
  const auto all = std::ranges::count(group, verdict, &Comparison::verdict);
  const auto is_tried = [&](const Comparison* each) { return each->verdict == verdict && each->confirmation; };
  if (std::ranges::none_of(group, is_tried)) return std::to_string(all);
  const auto is_confirmed = [&](const Comparison* each) { return each->verdict == verdict && each->is_confirmed(); };
  return fmt::format("{} ({} confirmed)", all, std::ranges::count_if(group, is_confirmed));
}

// The geometric mean, the least and the largest.
Row ratio_cells(const Group& group) {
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

std::string regime_text(const std::string& regime) { return regime.empty() ? "other" : regime; }

std::string mean_ratio_text(const std::vector<double>& ratios) {
  if (ratios.empty()) return "-";
  double logs = 0;
  for (const double ratio : ratios) logs += std::log(ratio);
  return ratio_text(std::exp(logs / static_cast<double>(ratios.size())));
}

Table regime_table(const std::vector<Comparison>& comparisons) {
  std::map<std::tuple<std::string, int, std::string, std::string>, Group> groups;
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
      "{} against itself, {} times: {} false gaps, {} on par, and {} intervals that cover 1.\n"
      "Slowed by a tenth, it was called slower {} of {} times.\n"
      "With this effort, this machine resolves a slowdown of {:.1f}% in nine of ten comparisons.\n",
      label, calibration.comparisons, calibration.false_gaps, calibration.on_par, calibration.covering_one,
      calibration.planted_caught, calibration.planted, 100 * calibration.resolution);
}

}  // namespace assay
