#pragma once

#include <cstdint>

#include "tensor/dtype.h"

namespace assay {

// Rounds to the dtype's digits, with ties to even, as if its exponent had no upper end.
double nearest_float8(Dtype dtype, double value);

double from_float8(Dtype dtype, std::uint8_t bits);
// `value` must be rounded already. Beyond the range it becomes an infinity, or NaN in the format that has none.
std::uint8_t to_float8(Dtype dtype, double value);

}  // namespace assay
