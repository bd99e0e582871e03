#pragma once

#include <array>
#include <cfloat>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace assay {

enum class Dtype : std::uint8_t {
  boolean,
  int32,
  int64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128,
  int8,
  uint8,
  float8_e4m3fn,
  float8_e5m2
};

// How a dtype stores a number. For a complex dtype, the limits are those of each part.
struct Format {
  // In the order of promotion. No op computes in 8-bit floats, so like integers they are exact and have no derivative.
  enum Kind : std::uint8_t { boolean, integer, float8, real, complex };

  std::string_view name;
  Kind kind;
  std::size_t bytes;
  // The dtype of the real part.
  Dtype part;
  // The dtype in which libraries compute and add up numbers of this one.
  Dtype accumulator;
  // The spacing above 1. Zero for a dtype that is not floating.
  double epsilon;
  double smallest_normal;
  double largest;
};

// In the order of `Dtype`. Elements are read and written as doubles, which limits int64 to 2^53.
inline constexpr std::array<Format, 13> formats{{
    {"bool", Format::boolean, 1, Dtype::boolean, Dtype::boolean, 0, 0, 1},
    {"int32", Format::integer, 4, Dtype::int32, Dtype::int32, 0, 0, 0x1p31 - 1},
    {"int64", Format::integer, 8, Dtype::int64, Dtype::int64, 0, 0, 0x1p53},
    {"float16", Format::real, 2, Dtype::float16, Dtype::float32, 0x1p-10, 0x1p-14, 65504},
    {"bfloat16", Format::real, 2, Dtype::bfloat16, Dtype::float32, 0x1p-7, 0x1p-126, 0x1.fep127},
    {"float32", Format::real, 4, Dtype::float32, Dtype::float32, 0x1p-23, 0x1p-126, FLT_MAX},
    {"float64", Format::real, 8, Dtype::float64, Dtype::float64, 0x1p-52, 0x1p-1022, DBL_MAX},
    {"complex64", Format::complex, 8, Dtype::float32, Dtype::complex64, 0x1p-23, 0x1p-126, FLT_MAX},
    {"complex128", Format::complex, 16, Dtype::float64, Dtype::complex128, 0x1p-52, 0x1p-1022, DBL_MAX},
    {"int8", Format::integer, 1, Dtype::int8, Dtype::int8, 0, 0, 127},
    {"uint8", Format::integer, 1, Dtype::uint8, Dtype::uint8, 0, 0, 255},
    {"float8_e4m3fn", Format::float8, 1, Dtype::float8_e4m3fn, Dtype::float8_e4m3fn, 0, 0, 448},
    {"float8_e5m2", Format::float8, 1, Dtype::float8_e5m2, Dtype::float8_e5m2, 0, 0, 57344},
}};

constexpr const Format& format_of(Dtype dtype) { return formats[static_cast<std::size_t>(dtype)]; }

constexpr std::string_view name_of(Dtype dtype) { return format_of(dtype).name; }
// Throws an InputError for an unknown name.
Dtype parse_dtype(std::string_view name);
constexpr std::size_t byte_size(Dtype dtype) { return format_of(dtype).bytes; }

constexpr bool is_complex(Dtype dtype) { return format_of(dtype).kind == Format::complex; }
// Real or complex floating point.
constexpr bool is_floating(Dtype dtype) { return format_of(dtype).kind >= Format::real; }
constexpr bool is_integer(Dtype dtype) { return format_of(dtype).kind == Format::integer; }
constexpr bool is_float8(Dtype dtype) { return format_of(dtype).kind == Format::float8; }
// Whether it is a 16-bit format, which libraries only store, and compute in a wider dtype.
constexpr bool is_half(Dtype dtype) { return format_of(dtype).accumulator != dtype; }

constexpr Dtype real_dtype(Dtype dtype) { return format_of(dtype).part; }
Dtype complex_dtype(Dtype dtype);
// The common dtype of the two, by PyTorch's rules of promotion.
Dtype promote(Dtype a, Dtype b);

constexpr Dtype accumulator_dtype(Dtype dtype) { return format_of(dtype).accumulator; }

constexpr double epsilon(Dtype dtype) { return format_of(dtype).epsilon; }
constexpr double accumulator_epsilon(Dtype dtype) { return epsilon(accumulator_dtype(dtype)); }
constexpr double smallest_normal(Dtype dtype) { return format_of(dtype).smallest_normal; }
constexpr double largest_finite(Dtype dtype) { return format_of(dtype).largest; }
constexpr double lowest_finite(Dtype dtype) {
  if (dtype == Dtype::boolean || dtype == Dtype::uint8) return 0;
  return -largest_finite(dtype) - (is_integer(dtype) ? 1 : 0);
}
// Rounds to the nearest value of the dtype, or of one part of a complex dtype. An integer dtype truncates. Neither that
// nor an 8-bit float is kept within its range, since libraries wrap, saturate or give NaN there.
double round_to(Dtype dtype, double value);

}  // namespace assay
