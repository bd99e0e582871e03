#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace assay {

// Times vary mostly from process to process, and two processes say next to nothing about that spread.
constexpr int fewest_restarts = 3;

// The smallest ratio that counts as a gap.
constexpr double least_gap = 1.05;

// An estimate with its 95% confidence interval.
struct Interval {
  double estimate = 0;
  double low = 0;
  double high = 0;
};

// Needs one value or more.
double median(std::vector<double> values);

// Student's interval for the mean of two or more independent values.
Interval mean_interval(const std::vector<double>& values);

// Times by restart, then by round.
using Times = std::vector<std::vector<double>>;

// Each restart gives the median of its paired log ratios, and the interval is taken over the restarts.
Interval ratio_interval(const Times& subject, const Times& baseline);

// The interval of the geometric mean. One value is its own interval.
Interval geometric_interval(const std::vector<double>& ratios);

enum class Speed : std::uint8_t { faster, slower, on_par, inconclusive, invalid };

std::string_view name_of(Speed speed);
constexpr bool is_gap(Speed speed) { return speed == Speed::faster || speed == Speed::slower; }

// The verdict on a ratio of times. Never `invalid`.
Speed speed_of(const Interval& ratio);

}  // namespace assay
