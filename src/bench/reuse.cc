#include "bench/reuse.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

namespace assay {

std::string reuse_of_results(const TimeOnNewInputs& time) {
  // Noise only adds time, so the least times of all trials must show it.
  constexpr int most_trials = 7;
  constexpr int fewest_trials = 2;
  constexpr int repeats = 2;
  // Steps of this size give other values even in bfloat16.
  constexpr double step = 1.0 / 64;
  // Any first call is somewhat slower, because its inputs are further from the core.
  constexpr double usual_factor = 3;
  constexpr double usual_seconds = 3e-6;

  double first = std::numeric_limits<double>::infinity();
  double with_repeats = first;
  for (int trial = 1; trial <= most_trials; ++trial) {
    const std::optional<double> one = time(1 - (2 * trial - 1) * step, 1);
    const std::optional<double> several = one ? time(1 - 2 * trial * step, 1 + repeats) : std::nullopt;
    if (!several) return "";
    first = std::min(first, *one);
    with_repeats = std::min(with_repeats, *several);
    if (trial >= fewest_trials && first <= usual_factor * (with_repeats - first) / repeats + usual_seconds) return "";
  }
  return fmt::format(
      "it keeps work between calls: one on new inputs takes {:.3g} ms, over {} times as long as a repeated one",
      1e3 * first, usual_factor);
}

}  // namespace assay
