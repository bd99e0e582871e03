#include "bench/growth.h"

#include <algorithm>
#include <boost/math/statistics/linear_regression.hpp>
#include <cmath>
#include <map>

#include "base/lists.h"
#include "bench/comparison.h"

namespace assay {
namespace {

using Rungs = std::vector<Ladder::Rung>;

double work_growth(const Measurement& low, const Measurement& high) {
  double growth = 1;
  for (const auto part : {&Demand::steps, &Demand::elements, &Demand::flops}) {
    if (low.demand.*part > 0) growth = std::max(growth, high.demand.*part / low.demand.*part);
  }
  return growth;
}

struct LineFit {
  double slope = 0;
  double r_squared = 0;
};

LineFit line_through(const std::vector<double>& x, const std::vector<double>& y) {
  const auto [offset, slope, r_squared] = boost::math::statistics::simple_ordinary_least_squares_with_R_squared(x, y);
  return {slope, r_squared};
}

}  // namespace

double least_measurable(Cost cost) {
  // A first call may import a module, and an allocator keeps megabytes that an earlier workload freed.
  constexpr std::array<double, 3> by_cost{0, 0.02, 16e6};
  return by_cost.at(static_cast<std::size_t>(cost));
}

std::vector<Ladder> ladders_in(const std::vector<Measurement>& measurements) {
  constexpr const char* digits = "0123456789";
  constexpr std::size_t most_digits = 15;
  using Key = std::tuple<std::string, int, std::vector<std::string>, std::vector<Pair>>;
  std::map<Key, std::map<double, const Measurement*>> families;
  for (const Measurement& each : measurements) {
    const std::string& name = each.workload;
    for (std::size_t start = name.find_first_of(digits); start != std::string::npos && each.demand.steps > 0;) {
      const std::size_t length = std::min(name.find_first_not_of(digits, start), name.size()) - start;
      const Key key{std::string(name).replace(start, length, "*"), each.threads, mapped(each.series, &Series::subject),
                    each.pairs};
      const double size = length <= most_digits ? std::stod(name.substr(start, length)) : 0;
      if (size > 0) families[key].emplace(size, &each);
      start = name.find_first_of(digits, start + length);
    }
  }
  std::vector<Ladder> ladders;
  for (const auto& [key, members] : families) {
    if (members.size() < fewest_rungs) continue;
    ladders.push_back(
        {std::get<0>(key), mapped(members, [](const auto& each) { return Ladder::Rung{each.first, each.second}; })});
  }
  return ladders;
}

std::vector<double> costs_of(const Measurement& measurement, std::size_t subject, Cost cost) {
  return mapped(planned_restarts(measurement, measurement.series.at(subject)), [&](const Samples& samples) {
    const double call = median(samples.seconds);
    const std::array amounts{call, samples.prepare_seconds - call, samples.peak_bytes};
    return std::max(amounts.at(static_cast<std::size_t>(cost)), least_measurable(cost));
  });
}

Excess excess_growth(const Rungs& rungs, std::size_t subject, std::size_t baseline, Cost cost) {
  std::vector<std::vector<double>> own;
  std::vector<std::vector<double>> other;
  std::size_t restarts = std::numeric_limits<std::size_t>::max();
  for (const auto& [size, measurement] : rungs) {
    other.push_back(costs_of(*measurement, baseline, cost));
    const std::optional<Overrun>& overrun = measurement->series[subject].overrun;
    own.push_back(overrun ? std::vector(other.back().size(), overrun->least) : costs_of(*measurement, subject, cost));
    restarts = std::min({restarts, own.back().size(), other.back().size()});
  }
  const auto ratio_at = [&](std::size_t k) { return median(own[k]) / median(other[k]); };
  const std::size_t top = rungs.size() - 1;
  Excess largest;
  bool is_steady = ratio_at(top) > ratio_at(top - 1);
  for (std::size_t k = top - 1; k-- > 0;) {
    is_steady = is_steady && ratio_at(k + 1) > ratio_at(k);
    const double work = work_growth(*rungs[k].measurement, *rungs[top].measurement);
    const Interval factor = geometric_interval(mapped(counting(static_cast<Index>(restarts)), [&](Index r) {
      const double allowed = std::max(other[top][r] / other[k][r], work);
      return std::min(own[top][r] / own[k][r] / allowed, own[top][r] / other[top][r]);
    }));
    if (std::pair(is_steady, factor.estimate) > std::pair(largest.is_steady, largest.factor.estimate))
      largest = {factor, k, is_steady};
  }
  return largest;
}

std::optional<GrowthLaw> growth_law(const Rungs& rungs, std::size_t subject, Cost cost) {
  if (rungs.size() < fewest_rungs) return std::nullopt;
  const Rungs top(rungs.end() - fewest_rungs, rungs.end());
  const auto amounts =
      mapped(top, [&](const auto& each) { return median(costs_of(*each.measurement, subject, cost)); });
  if (std::ranges::min(amounts) <= least_measurable(cost)) return std::nullopt;
  const auto logarithms = [](const auto& values) { return mapped(values, [](double x) { return std::log(x); }); };
  const std::vector<double> sizes = mapped(top, &Ladder::Rung::size);
  const LineFit power = line_through(logarithms(sizes), logarithms(amounts));
  const LineFit exponential = line_through(sizes, logarithms(amounts));
  // A fixed overhead bends a power law upwards too, so the last step must be steeper than any usual power.
  constexpr double steepest_usual = 3;
  const double last_step = std::log(sizes[2] / sizes[1]);
  const double last_power = std::log(amounts[2] / amounts[1]) / last_step;
  const double work_power = std::log(work_growth(*top[1].measurement, *top[2].measurement)) / last_step;
  const bool is_exponential = exponential.r_squared > power.r_squared && last_power > work_power + steepest_usual;
  return GrowthLaw{is_exponential ? std::exp(exponential.slope) : power.slope, is_exponential};
}

Rungs timed_rungs(const Ladder& ladder, std::size_t subject) {
  Rungs rungs = ladder.rungs;
  std::erase_if(rungs, [&](const Ladder::Rung& each) { return !standing_of(*each.measurement, subject).seconds; });
  return rungs;
}

}  // namespace assay
