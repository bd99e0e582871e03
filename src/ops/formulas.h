#pragma once

#include "wide/complex.h"
#include "wide/special.h"

// Formulas that several families use, each in a form that neither overflows nor cancels.
namespace assay {

template <class S>
S logistic(const S& x) {
  if (real(x) >= 0) return 1 / (1 + exp(-x));
  const S small = exp(x);
  return small / (1 + small);
}

// log(exp(a) + exp(b)), around the operand with the larger real part.
template <class S>
S log_add_exp(const S& a, const S& b) {
  if (real(a) < real(b)) return log_add_exp(b, a);
  if (isinf(real(a)) && !isnan(b)) return a;
  return a + log1p(exp(b - a));
}

template <Real R>
R normal_cdf(const R& x) {
  return erfc(-x / sqrt(R(2))) / 2;
}

// As in PyTorch, the upper bound wins where the two cross.
template <Real R>
R clamped(const R& x, const R& low, const R& high) {
  return smaller(larger(x, low), high);
}

}  // namespace assay
