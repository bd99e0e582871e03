#include "tensor/dtype.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <ranges>

#include "base/error.h"
#include "tensor/float8.h"

namespace assay {

Dtype parse_dtype(std::string_view name) {
  return parse_enum<Dtype>("dtype", name, formats | std::views::transform(&Format::name));
}

Dtype complex_dtype(Dtype dtype) { return real_dtype(dtype) == Dtype::float64 ? Dtype::complex128 : Dtype::complex64; }

Dtype promote(Dtype a, Dtype b) {
  if (is_complex(a) || is_complex(b)) return complex_dtype(promote(real_dtype(a), real_dtype(b)));
  const auto rank = [](Dtype dtype) { return std::pair(format_of(dtype).kind, byte_size(dtype)); };
  // Of two formats of one size, neither holds all the numbers of the other. 8-bit floats keep the larger range.
  if (a != b && rank(a) == rank(b))
    return is_integer(a) ? Dtype::int32 : is_half(a) ? Dtype::float32 : Dtype::float8_e5m2;
  return std::ranges::max(a, b, {}, rank);
}

double round_to(Dtype dtype, double value) {
  if (dtype == Dtype::boolean) return value != 0 ? 1 : 0;
  if (is_integer(dtype)) return std::trunc(value);
  if (is_float8(dtype)) return nearest_float8(dtype, value);
  if (real_dtype(dtype) == Dtype::float64) return value;
  if (real_dtype(dtype) == Dtype::float32) return static_cast<float>(value);
  if (std::isnan(value)) return value;
  constexpr std::uint64_t exponent_bits = 0x7ff0000000000000U;
  const double size = std::clamp(std::abs(value), smallest_normal(dtype), largest_finite(dtype));
  const double spacing = std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) & exponent_bits) * epsilon(dtype);
  // The last digit of this number is worth one spacing, so adding it rounds the value to nearest even.
  const double shift = 0x1.8p52 * spacing;
  const double rounded = std::copysign(value + shift - shift, value);
  if (std::abs(rounded) <= largest_finite(dtype)) return rounded;
  return std::copysign(std::numeric_limits<double>::infinity(), value);
}

}  // namespace assay
