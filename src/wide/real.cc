#include "wide/real.h"

namespace assay {
namespace {

template <class Function, class... Arguments>
Wide rounded(Function function, const Arguments&... arguments) {
  Wide result;
  function(result.get(), arguments.get()..., MPFR_RNDN);
  return result;
}

// Reducing by a period takes as many bits as the exponent is large. Every dtype overflows long before this one.
constexpr int most_reduced_bits = 1 << 15;

bool is_reducible(const Wide& x, const Wide& period) {
  if (!isfinite(x) || !isfinite(period) || is_zero(x) || is_zero(period)) return true;
  return mpfr_get_exp(x.get()) - mpfr_get_exp(period.get()) <= most_reduced_bits;
}

template <class Function>
Wide periodic(Function function, const Wide& x) {
  return is_reducible(x, 1) ? rounded(function, x) : Wide(not_a_number);
}

}  // namespace

Wide abs(const Wide& x) { return rounded(mpfr_abs, x); }
Wide acos(const Wide& x) { return rounded(mpfr_acos, x); }
Wide acosh(const Wide& x) { return rounded(mpfr_acosh, x); }
Wide asin(const Wide& x) { return rounded(mpfr_asin, x); }
Wide asinh(const Wide& x) { return rounded(mpfr_asinh, x); }
Wide atan(const Wide& x) { return rounded(mpfr_atan, x); }
Wide atanh(const Wide& x) { return rounded(mpfr_atanh, x); }
Wide ceil(const Wide& x) { return rounded(mpfr_rint_ceil, x); }
Wide cos(const Wide& x) { return periodic(mpfr_cos, x); }
Wide cosh(const Wide& x) { return rounded(mpfr_cosh, x); }
Wide exp(const Wide& x) { return rounded(mpfr_exp, x); }
Wide expm1(const Wide& x) { return rounded(mpfr_expm1, x); }
Wide floor(const Wide& x) { return rounded(mpfr_rint_floor, x); }
Wide log(const Wide& x) { return rounded(mpfr_log, x); }
Wide log1p(const Wide& x) { return rounded(mpfr_log1p, x); }
Wide nearbyint(const Wide& x) { return rounded(mpfr_rint_roundeven, x); }
Wide sin(const Wide& x) { return periodic(mpfr_sin, x); }
Wide sinh(const Wide& x) { return rounded(mpfr_sinh, x); }
Wide sqrt(const Wide& x) { return rounded(mpfr_sqrt, x); }
Wide tan(const Wide& x) { return periodic(mpfr_tan, x); }
Wide tanh(const Wide& x) { return rounded(mpfr_tanh, x); }
Wide trunc(const Wide& x) { return rounded(mpfr_rint_trunc, x); }

Wide atan2(const Wide& y, const Wide& x) { return rounded(mpfr_atan2, y, x); }
Wide copysign(const Wide& magnitude, const Wide& sign) { return rounded(mpfr_copysign, magnitude, sign); }
Wide fmod(const Wide& a, const Wide& b) { return is_reducible(a, b) ? rounded(mpfr_fmod, a, b) : Wide(not_a_number); }
Wide hypot(const Wide& a, const Wide& b) { return rounded(mpfr_hypot, a, b); }
Wide pow(const Wide& base, const Wide& exponent) { return rounded(mpfr_pow, base, exponent); }

Wide ldexp(const Wide& x, int exponent) {
  Wide result;
  mpfr_mul_2si(result.get(), x.get(), exponent, MPFR_RNDN);
  return result;
}

int ilogb(const Wide& x) { return static_cast<int>(mpfr_get_exp(x.get())) - 1; }

}  // namespace assay
