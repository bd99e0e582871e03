#pragma once

#include "ops/op.h"
#include "tensor/random.h"

namespace assay {

// An unremarkable floating operand: magnitudes in [1/2, 1) and random signs, adjusted to lie well inside the domain.
Tensor ordinary_tensor(const TensorType& type, const Domain& domain, Random& random);

}  // namespace assay
