#include "tensor/dtype.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/error.h"

namespace assay {
namespace {

struct Traits {
  std::string_view name;
  std::size_t bytes;
  double epsilon;
  double smallest_normal;
  double largest;
};

constexpr std::array<Traits, 9> all_traits{{
    {"bool", 1, 0, 0, 1},
    {"int32", 4, 0, 0, 0x1p31 - 1},
    {"int64", 8, 0, 0, 0x1p53},  // Elements travel as doubles.
    {"float16", 2, 0x1p-10, 0x1p-14, 65504},
    {"bfloat16", 2, 0x1p-7, 0x1p-126, 0x1.fep127},
    {"float32", 4, 0x1p-23, 0x1p-126, std::numeric_limits<float>::max()},
    {"float64", 8, 0x1p-52, 0x1p-1022, std::numeric_limits<double>::max()},
    {"complex64", 8, 0x1p-23, 0x1p-126, std::numeric_limits<float>::max()},
    {"complex128", 16, 0x1p-52, 0x1p-1022, std::numeric_limits<double>::max()},
}};

const Traits& traits(Dtype dtype) { return all_traits.at(static_cast<std::size_t>(dtype)); }

}  // namespace

std::string_view name_of(Dtype dtype) { return traits(dtype).name; }
std::size_t byte_size(Dtype dtype) { return traits(dtype).bytes; }
double epsilon(Dtype dtype) { return traits(dtype).epsilon; }
double accumulator_epsilon(Dtype dtype) { return epsilon(is_half(dtype) ? Dtype::float32 : dtype); }
double smallest_normal(Dtype dtype) { return traits(dtype).smallest_normal; }
double largest_finite(Dtype dtype) { return traits(dtype).largest; }

Dtype parse_dtype(std::string_view name) {
  std::vector<std::string> known;
  for (const Traits& each : all_traits) {
    if (each.name == name) return static_cast<Dtype>(known.size());
    known.emplace_back(each.name);
  }
  throw unknown_name("dtype", name, known);
}

Dtype real_dtype(Dtype dtype) {
  if (!is_complex(dtype)) return dtype;
  return dtype == Dtype::complex64 ? Dtype::float32 : Dtype::float64;
}

Dtype complex_dtype(Dtype dtype) { return real_dtype(dtype) == Dtype::float64 ? Dtype::complex128 : Dtype::complex64; }

Dtype promote(Dtype a, Dtype b) {
  if (is_complex(a) || is_complex(b)) return complex_dtype(std::max(real_dtype(a), real_dtype(b)));
  if (a != b && is_half(a) && is_half(b)) return Dtype::float32;
  return std::max(a, b);
}

double round_to(Dtype dtype, double value) {
  if (dtype == Dtype::boolean) return value != 0 ? 1 : 0;
  if (is_integer(dtype)) return std::trunc(value);
  if (real_dtype(dtype) == Dtype::float64) return value;
  if (real_dtype(dtype) == Dtype::float32) return static_cast<float>(value);
  if (!std::isfinite(value)) return value;
  const double spacing = std::ldexp(epsilon(dtype), std::ilogb(std::max(std::abs(value), smallest_normal(dtype))));
  const double rounded = std::nearbyint(value / spacing) * spacing;
  if (std::abs(rounded) <= largest_finite(dtype)) return rounded;
  return std::copysign(std::numeric_limits<double>::infinity(), value);
}

}  // namespace assay
