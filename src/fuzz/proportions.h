#pragma once

#include <utility>

namespace assay {

// Wilson's 95% interval for the rate behind `hits` of `trials`.
std::pair<double, double> wilson_interval(int hits, int trials);

// The exact two-sided p of the sign test, from the pairs that favour each side.
double sign_test(int wins, int losses);

}  // namespace assay
