#include "fuzz/proportions.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace assay {

std::pair<double, double> wilson_interval(int hits, int trials) {
  if (trials == 0) return {0, 1};
  constexpr double z = 1.959963984540054;
  const double centre = (hits + z * z / 2) / (trials + z * z);
  const double half = z * std::sqrt(1.0 * hits * (trials - hits) / trials + z * z / 4) / (trials + z * z);
  return {std::max(centre - half, 0.0), std::min(centre + half, 1.0)};
}

double sign_test(int wins, int losses) {
  const int pairs = wins + losses;
  double log_term = -pairs * std::numbers::ln2;
  double tail = 0;
  for (int k = 0; k <= std::min(wins, losses); ++k) {
    tail += std::exp(log_term);
    log_term += std::log(1.0 * (pairs - k) / (k + 1));
  }
  return std::min(2 * tail, 1.0);
}

}  // namespace assay
