#pragma once

#include "wide/dense.h"

// Spectra by Jacobi's method, which works unchanged at any precision. A matrix that is not finite gives NaN.
namespace assay {

template <class S>
struct Eigensystem {
  Dense<S> values;
  Dense<S> vectors;
};

// The values are real and ascending.
template <class S>
Eigensystem<S> hermitian_eigensystem(const Dense<S>& a);

template <class S>
struct Svd {
  Dense<S> u;
  // Real and descending.
  Dense<S> s;
  Dense<S> v;
};

// U and V are square if `full`.
template <class S>
Svd<S> jacobi_svd(const Dense<S>& a, bool full);

template <class S>
Dense<S> singular_values(const Dense<S>& a);

}  // namespace assay
