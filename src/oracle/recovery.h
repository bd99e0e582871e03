#pragma once

#include <functional>

#include "program/case.h"

namespace assay {

// What upstream's records depend on and do not store.

// The signs of R's diagonal in LAPACK's QR of each matrix, in the matrices' dtype.
Tensor householder_signs(const Tensor& matrices);

struct Spectrum {
  Tensor values;
  double smallest_gap = 0;
};

// The eigenvalues, in the order in which their derivatives along `direction` come nearest to `slopes`.
Spectrum stored_spectrum(const Tensor& matrices, const Tensor& direction, const Tensor& slopes);

// No row swaps, for each of the packed factorisations.
Tensor identity_pivots(const Tensor& factors);

// For each factorisation, the pivots under which the JVP of the one output of `case_with` comes nearest to `slopes`.
Tensor stored_pivots(const Tensor& factors, const Tensor& slopes, const std::function<Case(const Tensor&)>& case_with);

}  // namespace assay
