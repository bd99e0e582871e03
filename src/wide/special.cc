#include "wide/special.h"

#include <flint/acb.h>
#include <flint/arb_hypgeom.h>

#include <map>

#include "wide/ball.h"

namespace assay {
namespace {

template <class Function>
double through_wide(double x, Function function) {
  const Precision precision(64);
  return to_double(function(Wide(x)));
}

// Beyond this, exp(-x * x) is below the range of Wide.
constexpr double vanishing_tail = 1e5;

// Up to here, the power series of erf cancels by fewer bits than one more limb holds.
constexpr double series_reach = 4;

// The coefficients of erf(x) / x in x², as many as the current precision needs at the reach.
const std::vector<Wide>& erf_coefficients() {
  thread_local std::map<int, std::vector<Wide>> tables;
  std::vector<Wide>& table = tables[Precision::bits()];
  if (!table.empty()) return table;
  Wide term = 2 / sqrt(pi<Wide>());
  for (int n = 0; ilogb(term) + n * std::ilogb(series_reach * series_reach) > -Precision::bits(); term /= -++n)
    table.push_back(term / (2 * n + 1));
  return table;
}

// Arb takes several times as long, since it works out the coefficients and their error bounds in each call.
Wide erf_by_series(const Wide& x) {
  const int wanted = Precision::bits() + 8;
  const Precision guarded(wanted);
  const std::vector<Wide>& coefficients = erf_coefficients();
  const Wide square = x * x;
  const double growth = std::log2(to_double(square));
  std::size_t terms = 1;
  while (terms < coefficients.size() && ilogb(coefficients[terms]) + static_cast<double>(terms) * growth > -wanted)
    ++terms;
  Wide total;
  while (terms-- > 0) total = total * square + coefficients[terms];
  return total;
}

}  // namespace

Wide erf(const Wide& x) {
  if (abs(x) <= series_reach) return x * erf_by_series(x);
  return abs(x) > vanishing_tail ? copysign(Wide(1), x) : enclosed(x, arb_hypgeom_erf);
}

Wide erfc(const Wide& x) {
  if (abs(x) > vanishing_tail) return x > 0 ? 0 : 2;
  return enclosed(x, arb_hypgeom_erfc);
}

Wide erfcx(const Wide& x) {
  if (x == infinity) return 0;
  if (!(x > 100)) return exp(x * x) * erfc(x);
  const auto tricomi = [](arb_ptr result, arb_srcptr square, slong bits) {
    Ball half(0.5);
    arb_hypgeom_u(result, half.get(), half.get(), square, bits);
  };
  return enclosed(x * x, tricomi) / sqrt(pi<Wide>());
}

Wide erfinv(const Wide& x) {
  if (abs(x) >= 1) return abs(x) == 1 ? x * infinity : not_a_number;
  return enclosed(x, arb_hypgeom_erfinv);
}

Wide erfcinv(const Wide& x) {
  if (x <= 0 || x >= 2) return is_zero(x) || x == 2 ? (1 - x) * infinity : not_a_number;
  return enclosed(x, arb_hypgeom_erfcinv);
}

Wide log_gamma(const Wide& x) {
  if (x > 0 && isfinite(x)) return enclosed(x, arb_lgamma);
  Wide result;
  int sign = 0;
  mpfr_lgamma(result.get(), &sign, x.get(), MPFR_RNDN);
  return result;
}

Wide polygamma(const Wide& x, int order) {
  if (x == infinity) return order == 0 ? infinity : 0;
  if (x <= 0 && x == floor(x)) return not_a_number;
  if (order == 0) return enclosed(x, arb_digamma);
  return enclosed(x, [order](arb_ptr result, arb_srcptr argument, slong bits) {
    acb_struct n{};
    acb_struct z{};
    acb_init(&n);
    acb_init(&z);
    acb_set_si(&n, order);
    acb_set_arb(&z, argument);
    acb_polygamma(&z, &n, &z, bits);
    arb_set(result, acb_realref(&z));
    acb_clear(&n);
    acb_clear(&z);
  });
}

Wide bessel_i(const Wide& x, int order, bool scaled) {
  Wide value = 0;
  if (!isinf(x)) {
    value = enclosed(abs(x), [order](arb_ptr result, arb_srcptr argument, slong bits) {
      arb_hypgeom_bessel_i_scaled(result, Ball(order).get(), argument, bits);
    });
  }
  if (!scaled) value = isinf(x) ? infinity : value * exp(abs(x));
  return order == 0 ? value : copysign(value, x);
}

double erfcx(double x) {
  return through_wide(x, [](const Wide& wide) { return erfcx(wide); });
}

double erfinv(double x) {
  return through_wide(x, [](const Wide& wide) { return erfinv(wide); });
}

double erfcinv(double x) {
  return through_wide(x, [](const Wide& wide) { return erfcinv(wide); });
}

double log_gamma(double x) {
  // std::lgamma writes a global.
  int sign = 0;
  return lgamma_r(x, &sign);
}

double polygamma(double x, int order) {
  return through_wide(x, [&](const Wide& wide) { return polygamma(wide, order); });
}

double bessel_i(double x, int order, bool scaled) {
  return through_wide(x, [&](const Wide& wide) { return bessel_i(wide, order, scaled); });
}

}  // namespace assay
