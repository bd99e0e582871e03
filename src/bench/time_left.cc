#include "bench/time_left.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace assay {

void TimeLeft::report(const std::string& place, const std::vector<int>& turns) {
  const auto known = static_cast<double>(std::ranges::count_if(seconds_, [](double each) { return each > 0; }));
  if (silence_.seconds() < period_ || known == 0) return;
  silence_ = {};
  const double mean = std::accumulate(seconds_.begin(), seconds_.end(), 0.0) / known;
  double left = 0;
  for (std::size_t i = 0; i < turns.size(); ++i) left += turns[i] * (seconds_[i] > 0 ? seconds_[i] : mean);
  fmt::print(stderr, "assay: {}; about {} left\n", place,
             left < 90 ? fmt::format("{:.0f} s", left) : fmt::format("{:.0f} min", left / 60));
}

}  // namespace assay
