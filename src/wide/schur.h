#pragma once

#include "wide/dense.h"
#include "wide/jacobi.h"

namespace assay {

// The eigenvalues and unit eigenvectors of any square matrix, by shifted QR steps. A matrix that is not finite gives
// NaN. The values ascend in Re + Im/π, an order that conjugate pairs do not tie in.
template <Real R>
Eigensystem<Complex<R>> general_eigensystem(const Dense<Complex<R>>& a);

}  // namespace assay
