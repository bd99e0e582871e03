#include "bench/time_left.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/progress.h"

namespace assay {

void TimeLeft::report(const std::string& place, const std::vector<int>& turns) {
  const auto known = static_cast<double>(std::ranges::count_if(seconds_, [](double each) { return each > 0; }));
  if (known == 0) return;
  const double mean = std::accumulate(seconds_.begin(), seconds_.end(), 0.0) / known;
  double left = 0;
  for (std::size_t i = 0; i < turns.size(); ++i) left += turns[i] * (seconds_[i] > 0 ? seconds_[i] : mean);
  if (draw_progress("timing", clock_.seconds() / (clock_.seconds() + left), left) || silence_.seconds() < period_)
    return;
  silence_ = {};
  tell("assay: {}; about {} left\n", place, rough_duration(left));
}

}  // namespace assay
