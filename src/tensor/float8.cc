#include "tensor/float8.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace assay {
namespace {

constexpr unsigned sign_bit = 0x80;
constexpr unsigned nan_bits = 0x7f;
constexpr unsigned infinity_bits = 0x7c;

int fraction_bits(Dtype dtype) { return dtype == Dtype::float8_e5m2 ? 2 : 3; }
// The exponent of the smallest normal number.
int least_exponent(Dtype dtype) { return dtype == Dtype::float8_e5m2 ? -14 : -6; }

// The exponent of the value's last digit.
int last_place(Dtype dtype, double value) {
  return std::max(std::ilogb(value), least_exponent(dtype)) - fraction_bits(dtype);
}

}  // namespace

double nearest_float8(Dtype dtype, double value) {
  if (!std::isfinite(value) || value == 0) return value;
  const int place = last_place(dtype, value);
  return std::ldexp(std::nearbyint(std::ldexp(value, -place)), place);
}

double from_float8(Dtype dtype, std::uint8_t bits) {
  const unsigned size = bits & ~sign_bit;
  const int steps = 1 << fraction_bits(dtype);
  const int binade = std::max(static_cast<int>(size) / steps - 1, 0);
  double value =
      std::ldexp(static_cast<int>(size) - binade * steps, binade + least_exponent(dtype) - fraction_bits(dtype));
  if (value > largest_finite(dtype))
    value = size == infinity_bits ? std::numeric_limits<double>::infinity() : std::numeric_limits<double>::quiet_NaN();
  return (bits & sign_bit) != 0 ? -value : value;
}

std::uint8_t to_float8(Dtype dtype, double value) {
  const double size = std::abs(value);
  unsigned bits = dtype == Dtype::float8_e5m2 && !std::isnan(value) ? infinity_bits : nan_bits;
  if (size <= largest_finite(dtype)) {
    const int place = last_place(dtype, size);
    const int binade = place + fraction_bits(dtype) - least_exponent(dtype);
    bits = (binade << fraction_bits(dtype)) + static_cast<int>(std::ldexp(size, -place));
  }
  return bits | (std::signbit(value) ? sign_bit : 0);
}

}  // namespace assay
