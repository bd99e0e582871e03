#pragma once

#include "ops/op.h"
#include "tensor/random.h"

namespace assay {

// Matrices that are exactly degenerate in any dtype, and whose rank is at least `lost` short of full. They are
// diagonals with ties and zeros, or products of small integers. With none lost, they are multiples of the identity.
Tensor degenerate_matrices(const TensorType& type, const Domain& domain, Index lost, Random& random);

}  // namespace assay
