#include "ops/textbook.h"

#include <algorithm>
#include <cmath>

namespace assay {

bool rule_rounds(const Op& op) { return op.rounding != Rounding::none || op.textbook.use_of_result != Textbook::none; }

// The error of a rounded y is a relative one in exp(x − y). At worst each of the terms gets the weight 1.
double stretch_of_result(const Op& op, double bound, long double size, Index terms) {
  if (op.textbook.use_of_result != Textbook::subtracts || !std::isfinite(size)) return bound;
  return static_cast<double>(std::clamp<long double>(bound * size / 2, bound, std::max<Index>(terms, 1)));
}

}  // namespace assay

namespace assay::textbook {
namespace {

using Size = long double;

// The error in 1 − p, for a p that is rounded near 1. Once p has rounded to 1, no more than all of 1 − p is lost.
Size lost_from(Size complement, Size epsilon) { return std::min(epsilon, complement); }

// The same for a function that a library approximates, which may stay some roundings short of 1 until far out.
Size lost_from_approximate(Size complement, Size epsilon) {
  return complement > std::pow(epsilon, 3) ? epsilon : complement;
}

Size upper_tail(Size x) { return std::erfc(x / std::sqrt(Size(2))) / 2; }

// Each order of a derivative divides by a small x once more.
Size quotient_terms(Size x, int divisions) {
  return divisions <= 0 ? 1 : std::tgamma(divisions + 1) / std::pow(x, divisions);
}

// The derivative is 1 − y².
Size tanh_loss(const Site& at, int order) {
  return order == 0
             ? 0
             : order * lost_from_approximate(4 * std::exp(-2 * std::abs(at.x.real())), at.stored) * std::norm(at.y);
}

// The derivative is 1 + y², and y tends to ±i off the real axis.
Size tan_loss(const Site& at, int order) {
  return order * lost_from_approximate(4 * std::exp(-2 * std::abs(at.x.imag())), at.stored) * std::norm(at.y);
}

// The value is x − tanh x, and the derivative 1 − (1 − tanh² x).
Size tanhshrink_loss(const Site& at, int order) { return at.stored * (order == 0 ? std::abs(at.x - at.y) : order); }

// The derivative is y (1 − y).
Size sigmoid_loss(const Site& at, int order) {
  return order == 0 ? 0 : lost_from_approximate(std::exp(-at.x.real()), at.stored) * std::norm(at.y);
}

// With s the sigmoid of z, the derivative is s or exp(z − y), and the next one is s (1 − s).
Size rectifier_loss(Size z, Size epsilon, int order) {
  if (order == 0 || z < 0) return 0;
  return lost_from(std::exp(-z), epsilon * z) + (order == 1 ? 0 : epsilon);
}

// Far below zero x is multiplied by about exp x, which underflows before the product does.
Size lost_to_underflow(const Site& at) { return at.size * std::min(std::exp(at.x.real()), at.smallest); }

// With s the sigmoid of x, the derivative is s + x s (1 − s).
Size silu_loss(const Site& at, int order) {
  const Size x = at.x.real();
  if (x < 0) return lost_to_underflow(at);
  return order == 0 ? 0 : (order + x) * lost_from(std::exp(-x), at.stored);
}

// With t the tanh of softplus, the derivative is t + x s (1 − t²).
Size mish_loss(const Site& at, int order) {
  const Size x = at.x.real();
  if (x < 0) return lost_to_underflow(at);
  return order == 0 ? 0 : std::pow(2, order - 1) * (order + x) * lost_from(4 * std::exp(-2 * x), at.stored);
}

// The value is x (1 + erf) / 2 or x (1 + tanh) / 2, and the latter's derivative has a factor 1 − tanh².
Size gelu_loss(const Site& at, int order) {
  const Size x = std::abs(at.x);
  const bool is_negative = at.x.real() < 0;
  if (at.parameters->front() == 0) {
    // The slope ½ + ½·erf + x·φ also loses its last term where that is added before the halves cancel.
    const Size small_terms = upper_tail(x) * (order == 1 ? 1 + x * x : 1);
    return is_negative ? (order == 0 ? x : 1) * lost_from_approximate(small_terms, at.working) : 0;
  }
  const Size slope = 1.6 + 0.22 * x * x;
  const Size tail = std::exp(-1.59 * x - 0.071 * x * x * x);
  const Size lost = std::max(lost_from(tail, at.stored), lost_from_approximate(tail, at.working));
  return order == 0 && !is_negative ? 0 : (order + x) * std::pow(slope, order) * lost;
}

// The quotient rule gives 1 / (1 + |x|) − |x| / (1 + |x|)².
Size softsign_loss(const Site& at, int order) {
  return order == 0 ? 0 : at.stored * quotient_terms(1 + at.size, order);
}

// The derivative is y + 1.
Size expm1_loss(const Site& at, int order) {
  return order == 0 ? 0 : lost_from_approximate(std::exp(at.x.real()), at.stored) * std::abs(at.y);
}

// Below zero the value is α (exp x − 1), and the derivative y + α.
Size elu_loss(const Site& at, int order) {
  if (at.x.real() >= 0) return 0;
  const Size alpha = std::abs(at.y.real() / std::expm1(at.x.real()));
  return order == 0 ? alpha * lost_from(at.size, at.working)
                    : lost_from_approximate(std::exp(at.x.real()), at.stored) * std::abs(at.y);
}

// The quotient rule gives (cos πx − y) / x. At zero itself the form does not apply.
Size sinc_loss(const Site& at, int order) {
  return order == 0 || at.size == 0 || at.size > 1 ? 0 : at.stored * quotient_terms(at.size, order);
}

// The second derivative of a length r is 1 / r − x² / r³.
Size length_loss(const Site& at, int order) {
  return order < 2 || !at.is_planar ? 0 : at.stored * quotient_terms(at.size, order - 1);
}

// The derivative of x / r, or of an angle, is a difference of terms of the size 1 / r.
Size direction_loss(const Site& at, int order) {
  return order == 0 || !at.is_planar ? 0 : at.stored * quotient_terms(at.size, order);
}

// The derivative is 2 x y − 2 / √π.
Size erfcx_loss(const Site& at, int order) {
  return order == 0 || at.x.real() < 1 ? 0 : at.stored * std::pow(2 * at.size, order - 1);
}

// The value is (1 + erf) / 2.
Size ndtr_loss(const Site& at, int order) {
  return order == 0 && at.x.real() < 0 ? lost_from(at.y.real(), at.stored) : 0;
}

// The derivative is exp(−y − x² / 2) / √2π.
Size log_ndtr_loss(const Site& at, int order) {
  return order == 0 || at.x.real() > -1 ? 0 : at.stored * std::pow(at.size, order + 2);
}

// I₁′ is I₀ − I₁ / x, and a scaled function's derivative subtracts the function. `quotients` counts the divisions by x.
Size bessel_loss(const Site& at, int order, int quotients) {
  if (order == 0) return 0;
  return at.stored * (std::abs(at.y) + (quotients > 0 && at.size > 0 ? quotient_terms(at.size, quotients) : 0));
}

Size logsigmoid_loss(const Site& at, int order) {
  return rectifier_loss(-at.x.real(), at.stored, order) + (order > 1 ? lost_from(std::exp(-at.size), at.stored) : 0);
}

Size softplus_loss(const Site& at, int order) {
  const Size beta = at.parameters->front();
  return std::pow(std::abs(beta), order - 1) * rectifier_loss(beta * at.x.real(), at.stored, order);
}

// I₀′ is I₁, which cancels nothing.
Size i0_loss(const Site& at, int order) { return order < 2 ? 0 : bessel_loss(at, order, order - 2); }

Size i0e_loss(const Site& at, int order) { return bessel_loss(at, order, order - 2); }

Size i1_loss(const Site& at, int order) { return bessel_loss(at, order, order - 1); }

}  // namespace

const Textbook tan{tan_loss};
const Textbook tanh{tanh_loss};
const Textbook tanhshrink{tanhshrink_loss};
const Textbook sigmoid{sigmoid_loss};
const Textbook logsigmoid{logsigmoid_loss};
const Textbook softplus{softplus_loss};
const Textbook silu{silu_loss};
const Textbook mish{mish_loss};
const Textbook gelu{gelu_loss, 3};
const Textbook softsign{softsign_loss, 2};
const Textbook expm1{expm1_loss};
const Textbook elu{elu_loss};
const Textbook sinc{sinc_loss, 2, true};
const Textbook length{length_loss};
const Textbook direction{direction_loss, 2, true};
const Textbook erfcx{erfcx_loss};
const Textbook ndtr{ndtr_loss};
const Textbook log_ndtr{log_ndtr_loss, 2};
const Textbook i0{i0_loss};
const Textbook i0e{i0e_loss};
const Textbook i1{i1_loss};

}  // namespace assay::textbook
