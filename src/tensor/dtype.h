#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace assay {

enum class Dtype : std::uint8_t { boolean, int32, int64, float16, bfloat16, float32, float64, complex64, complex128 };

std::string_view name_of(Dtype dtype);
Dtype parse_dtype(std::string_view name);
std::size_t byte_size(Dtype dtype);

constexpr bool is_complex(Dtype dtype) { return dtype >= Dtype::complex64; }
// Real or complex floating point.
constexpr bool is_floating(Dtype dtype) { return dtype >= Dtype::float16; }
constexpr bool is_integer(Dtype dtype) { return dtype == Dtype::int32 || dtype == Dtype::int64; }
constexpr bool is_half(Dtype dtype) { return dtype == Dtype::float16 || dtype == Dtype::bfloat16; }

Dtype real_dtype(Dtype dtype);
Dtype complex_dtype(Dtype dtype);
// PyTorch's promotion.
Dtype promote(Dtype a, Dtype b);

// The spacing above 1; zero for booleans and integers.
double epsilon(Dtype dtype);
// Libraries sum 16-bit types in float32.
double accumulator_epsilon(Dtype dtype);
double smallest_normal(Dtype dtype);
double largest_finite(Dtype dtype);

// The nearest value of the dtype, or of one part of it if it is complex.
double round_to(Dtype dtype, double value);

}  // namespace assay
