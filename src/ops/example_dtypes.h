#pragma once

#include "ops/op.h"

namespace assay {

// Whether the example's attributes make sense for operands of that dtype.
bool takes_dtype(const Example& example, Dtype dtype);

}  // namespace assay
