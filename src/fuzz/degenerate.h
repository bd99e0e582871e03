#pragma once

#include "ops/op.h"
#include "tensor/random.h"

namespace assay {

// Matrices that are exactly degenerate in any dtype: multiples of the identity, diagonals with ties and zeros, and
// products of small integers whose rank is one or two short.
Tensor degenerate_matrices(const TensorType& type, const Domain& domain, Random& random);

}  // namespace assay
