#include "bench/gap.h"

#include <algorithm>

#include "base/lists.h"

namespace assay {
namespace {

// Costs that are measured once in a restart, or that were cut off, get no confirming restarts. They need this margin.
constexpr double sure_ratio = 2;
constexpr double least_extra_preparation = 1;
// Preparing is a cost of its own only where it takes as long as this many calls.
constexpr double least_calls_of_preparation = 10;

Gap blank_gap(const Measurement& measurement, Pair sides, Cost cost) {
  const Series& slower = measurement.series.at(sides.first);
  const Series& faster = measurement.series.at(sides.second);
  return {.slower = slower.subject,
          .faster = faster.subject,
          .topic = measurement.workload,
          .entries = {{measurement.workload, measurement.content}},
          .regime = measurement.regime,
          .threads = measurement.threads,
          .cost = cost,
          .modes = {slower.mode, faster.mode}};
}

double typical_cost(const Measurement& measurement, std::size_t subject, Cost cost) {
  return median(costs_of(measurement, subject, cost));
}

// A baseline whose restarts found their compiled code on disk must also have been quicker without it.
bool prepares_long(const Measurement& measurement, Pair sides) {
  return typical_cost(measurement, sides.first, Cost::preparation) >=
         std::max(least_calls_of_preparation * typical_cost(measurement, sides.first, Cost::time),
                  sure_ratio * measurement.series[sides.second].first_prepare_seconds);
}

void decide_overrun(const Measurement& measurement, Pair sides, const Standing& baseline, Gap& gap) {
  const double least = measurement.series[sides.first].overrun->least;
  // It is not known how far the subject got, so the baseline's preparing counts too.
  const double other = gap.cost == Cost::memory ? typical_cost(measurement, sides.second, Cost::memory)
                                                : std::max(*baseline.prepare_seconds, *baseline.seconds);
  gap.is_lower_bound = true;
  gap.amounts = {least, other};
  gap.ratio = geometric_interval({least / other});
  if (gap.ratio.low >= sure_ratio) gap.is_shown = true;
}

void decide_preparation(const Measurement& measurement, Pair sides, Gap& gap) {
  const std::vector<double> own = costs_of(measurement, sides.first, Cost::preparation);
  // The baseline gets no credit for code that it found on disk, since the subject may keep none.
  const auto uncached = [&](double seconds) {
    return std::max(seconds, measurement.series[sides.second].first_prepare_seconds);
  };
  const std::vector<double> other = mapped(costs_of(measurement, sides.second, Cost::preparation), uncached);
  gap.amounts[1] = uncached(gap.amounts[1]);
  gap.ratio = geometric_interval(mapped(counting(std::ssize(own)), [&](Index r) { return own[r] / other.at(r); }));
  const double extra = gap.amounts[0] - gap.amounts[1];
  if (gap.ratio.high < sure_ratio || extra < least_extra_preparation / 2) gap.is_shown = false;
  // A quick run confirms no gap, and one from before `steps` kept no workload with which to run it again.
  if (std::ssize(own) > fewest_restarts && measurement.demand.steps > 0 && gap.ratio.low > sure_ratio &&
      extra >= least_extra_preparation && prepares_long(measurement, sides))
    gap.is_shown = true;
}

Gap gap_on(const Measurement& measurement, const Comparison& comparison, Pair sides, Cost cost) {
  Gap gap = blank_gap(measurement, sides, cost);
  const std::optional<Overrun>& overrun = measurement.series[sides.first].overrun;
  if (overrun && overrun->cost == cost && comparison.baseline.seconds)
    decide_overrun(measurement, sides, comparison.baseline, gap);
  if (!comparison.ratio) return gap;
  gap.amounts = {typical_cost(measurement, sides.first, cost), typical_cost(measurement, sides.second, cost)};
  if (cost == Cost::preparation) {
    decide_preparation(measurement, sides, gap);
  } else if (cost == Cost::memory) {
    // Memory is a finding only at the limit. To have finished under a higher one does not show it gone.
    const double ratio = gap.amounts[0] / gap.amounts[1];
    gap.ratio = geometric_interval({ratio});
    if (ratio < sure_ratio) gap.is_shown = false;
  } else {
    gap.ratio = *comparison.ratio;
    if (gap.ratio.high <= least_gap) gap.is_shown = false;
    if (comparison.verdict == Speed::slower && comparison.is_confirmed()) gap.is_shown = true;
  }
  return gap;
}

// Those on which the baseline has a time, up to the first on which the subject overran this cost.
std::vector<Ladder::Rung> comparable_rungs(const std::vector<Ladder::Rung>& timed, std::size_t subject, Cost cost) {
  std::vector<Ladder::Rung> rungs;
  for (const Ladder::Rung& each : timed) {
    const std::optional<Overrun>& overrun = each.measurement->series[subject].overrun;
    if (overrun ? overrun->cost == cost : standing_of(*each.measurement, subject).seconds.has_value())
      rungs.push_back(each);
    if (overrun) break;
  }
  return rungs;
}

std::optional<Gap> gap_in_growth(const Ladder& ladder, Pair sides, Cost cost) {
  const auto [subject, baseline] = sides;
  const std::vector<Ladder::Rung> timed = timed_rungs(ladder, baseline);
  const std::vector<Ladder::Rung> rungs = comparable_rungs(timed, subject, cost);
  if (rungs.size() < fewest_rungs) return std::nullopt;
  const Measurement& top = *rungs.back().measurement;
  const std::optional<Overrun>& overrun = top.series[subject].overrun;
  const Excess excess = excess_growth(rungs, subject, baseline, cost);
  Gap gap = blank_gap(top, sides, cost);
  gap.topic = ladder.name;
  gap.entries = mapped(timed, [](const Ladder::Rung& each) {
    return Gap::Entry{each.measurement->workload, each.measurement->content};
  });
  gap.last = std::ranges::find(timed, &top, &Ladder::Rung::measurement) - timed.begin();
  gap.ratio = excess.factor;
  gap.is_lower_bound = overrun.has_value();
  gap.amounts = {overrun ? overrun->least : typical_cost(top, subject, cost), typical_cost(top, baseline, cost)};
  gap.span = {rungs[excess.from].size, rungs.back().size};
  gap.laws = {growth_law(timed_rungs(ladder, subject), subject, cost), growth_law(timed, baseline, cost)};
  if (gap.ratio.high < least_excess && rungs.size() == timed.size() && !overrun) gap.is_shown = false;
  const bool is_its_own = cost != Cost::preparation || overrun || prepares_long(top, sides);
  if (excess.is_steady && gap.ratio.estimate >= least_excess && gap.ratio.low >= sure_ratio && is_its_own)
    gap.is_shown = true;
  return gap;
}

std::vector<Pair> both_ways(const Measurement& measurement) {
  std::vector<Pair> pairs;
  for (const auto& [subject, baseline] : pairs_of(measurement))
    pairs.insert(pairs.end(), {{subject, baseline}, {baseline, subject}});
  return pairs;
}

}  // namespace

bool Gap::asks_as(const Gap& other) const {
  return cost == other.cost && threads == other.threads &&
         std::ranges::equal(entries, other.entries, {}, &Entry::content, &Entry::content);
}

std::vector<Gap> gaps_in(const std::vector<Measurement>& measurements) {
  std::vector<Gap> gaps;
  for (const Measurement& measurement : measurements) {
    for (const Pair& sides : both_ways(measurement)) {
      const Comparison comparison = compare(measurement, sides.first, sides.second);
      for (const Cost cost : all_costs) gaps.push_back(gap_on(measurement, comparison, sides, cost));
    }
  }
  for (const Ladder& ladder : ladders_in(measurements)) {
    for (const Pair& sides : both_ways(*ladder.rungs[0].measurement)) {
      for (const Cost cost : all_costs) {
        if (std::optional<Gap> gap = gap_in_growth(ladder, sides, cost)) gaps.push_back(std::move(*gap));
      }
    }
  }
  return gaps;
}

std::vector<Gap> unusual_gaps_in(const std::vector<Measurement>& measurements) {
  std::vector<Gap> gaps = gaps_in(measurements);
  std::erase_if(gaps, [](const Gap& each) { return each.is_shown != true || each.is_plain(); });
  return gaps;
}

}  // namespace assay
