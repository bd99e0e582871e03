#include "bench/statistics.h"

#include <algorithm>
#include <array>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

#include "base/lists.h"

namespace assay {
namespace {

constexpr double confidence = 0.95;

}  // namespace

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return std::midpoint(values.at((values.size() - 1) / 2), values.at(values.size() / 2));
}

Interval mean_interval(const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  const double t = boost::math::quantile(boost::math::students_t(count - 1), (1 + confidence) / 2);
  const double half_width = t * std::sqrt(squares / (count - 1) / count);
  return {mean, mean - half_width, mean + half_width};
}

Interval ratio_interval(const Times& subject, const Times& baseline) {
  std::vector<double> by_restart;
  for (std::size_t restart = 0; restart < subject.size(); ++restart) {
    std::vector<double> by_round(subject[restart].size());
    for (std::size_t round = 0; round < by_round.size(); ++round) {
      by_round[round] = std::log(subject[restart][round] / baseline.at(restart).at(round));
    }
    by_restart.push_back(std::exp(median(by_round)));
  }
  return geometric_interval(by_restart);
}

Interval geometric_interval(const std::vector<double>& ratios) {
  if (ratios.size() == 1) return {ratios[0], ratios[0], ratios[0]};
  const Interval logs = mean_interval(mapped(ratios, [](double ratio) { return std::log(ratio); }));
  return {std::exp(logs.estimate), std::exp(logs.low), std::exp(logs.high)};
}

std::string_view name_of(Speed speed) {
  constexpr std::array<std::string_view, 5> names{"faster", "slower", "on-par", "inconclusive", "invalid"};
  return names.at(static_cast<int>(speed));
}

Speed speed_of(const Interval& ratio) {
  if (ratio.low > 1 && ratio.estimate > least_gap) return Speed::slower;
  if (ratio.high < 1 && ratio.estimate < 1 / least_gap) return Speed::faster;
  return ratio.low >= 1 / least_gap && ratio.high <= least_gap ? Speed::on_par : Speed::inconclusive;
}

}  // namespace assay
