#include "bench/control.h"

#include <algorithm>

#include "base/json.h"

namespace assay {

std::optional<Control> control_of(const std::vector<Measurement>& measurements) {
  Times before;
  Times after;
  std::vector<double> all;
  for (const Measurement& measurement : measurements) {
    before.resize(std::max(before.size(), measurement.control.size()));
    after.resize(before.size());
    for (std::size_t restart = 0; restart < measurement.control.size(); ++restart) {
      const auto& [first, second] = measurement.control[restart];
      before[restart].push_back(first);
      after[restart].push_back(second);
      all.insert(all.end(), {first, second});
    }
  }
  if (std::ssize(before) < fewest_restarts) return std::nullopt;
  Control control{.seconds = median(all), .ratio = ratio_interval(after, before)};
  control.verdict = speed_of(control.ratio);
  const auto slow = std::ranges::count_if(all, [&](double seconds) { return seconds > 1.1 * control.seconds; });
  control.disturbed = static_cast<double>(slow) / static_cast<double>(all.size());
  return control;
}

Json control_json(const std::optional<Control>& control) {
  if (!control) return nullptr;
  return {{"seconds", control->seconds},   {"ratio", control->ratio.estimate},     {"low", control->ratio.low},
          {"high", control->ratio.high},   {"verdict", name_of(control->verdict)}, {"disturbed", control->disturbed},
          {"steady", control->is_steady()}};
}

}  // namespace assay
