#include "wide/wide.h"

#include <bit>
#include <cmath>
#include <span>

#include "wide/limbs.h"

namespace assay {
namespace {

// Whether it is finite, not zero, of this precision, and too far from MPFR's limits for one operation to reach them.
bool is_ordinary(mpfr_srcptr x, mpfr_prec_t bits) {
  constexpr mpfr_exp_t reach = 1 << 28;
  return x->_mpfr_prec == bits && x->_mpfr_exp > -reach && x->_mpfr_exp < reach;
}

// The limbs that both operands and the result have, or 0 if MPFR must do the work.
mpfr_prec_t common_limbs(mpfr_srcptr result, const Wide& a, const Wide& b) {
  const mpfr_prec_t bits = result->_mpfr_prec;
  return is_ordinary(a.get(), bits) && is_ordinary(b.get(), bits) ? bits / limbs::width : 0;
}

void add(mpfr_ptr result, const Wide& a, const Wide& b, int side) {
  switch (common_limbs(result, a, b)) {
    case 2:
      return limbs::add<2>(result, a.get(), b.get(), side);
    case 3:
      return limbs::add<3>(result, a.get(), b.get(), side);
    case 4:
      return limbs::add<4>(result, a.get(), b.get(), side);
    case 5:
      return limbs::add<5>(result, a.get(), b.get(), side);
    case 6:
      return limbs::add<6>(result, a.get(), b.get(), side);
    default:
      (side > 0 ? mpfr_add : mpfr_sub)(result, a.get(), b.get(), MPFR_RNDN);
  }
}

void multiply(mpfr_ptr result, const Wide& a, const Wide& b) {
  switch (common_limbs(result, a, b)) {
    case 2:
      return limbs::multiply<2>(result, a.get(), b.get());
    case 3:
      return limbs::multiply<3>(result, a.get(), b.get());
    case 4:
      return limbs::multiply<4>(result, a.get(), b.get());
    case 5:
      return limbs::multiply<5>(result, a.get(), b.get());
    case 6:
      return limbs::multiply<6>(result, a.get(), b.get());
    default:
      mpfr_mul(result, a.get(), b.get(), MPFR_RNDN);
  }
}

constexpr int double_fraction_bits = std::numeric_limits<double>::digits - 1;
constexpr int double_bias = std::numeric_limits<double>::max_exponent - 1;

}  // namespace

void Wide::move_to_heap() {
  more_limbs_.resize(value_._mpfr_prec / limbs::width);
  value_._mpfr_d = more_limbs_.data();
}

Wide::Wide(double value) : Wide() {
  if (value == 0) {
    value_._mpfr_sign = std::signbit(value) ? -1 : 1;
  } else if (std::isnormal(value) && more_limbs_.empty()) {
    const auto bits = std::bit_cast<std::uint64_t>(std::abs(value));
    limbs_ = {};
    limbs_.at(value_._mpfr_prec / limbs::width - 1) = limbs::top_bit | bits
                                                                           << (limbs::width - 1 - double_fraction_bits);
    value_._mpfr_exp = static_cast<mpfr_exp_t>(bits >> double_fraction_bits) - double_bias + 1;
    value_._mpfr_sign = value < 0 ? -1 : 1;
  } else {
    mpfr_set_d(get(), value, MPFR_RNDN);
  }
}

template <>
Wide from_extended(Extended value) {
  Wide result;
  mpfr_set_ld(result.get(), value, MPFR_RNDN);
  return result;
}

Wide& Wide::operator+=(const Wide& other) {
  if (value_._mpfr_prec != Precision::bits()) return *this = *this + other;
  add(get(), *this, other, 1);
  return *this;
}

Wide& Wide::operator-=(const Wide& other) {
  if (value_._mpfr_prec != Precision::bits()) return *this = *this - other;
  add(get(), *this, other, -1);
  return *this;
}

Wide& Wide::operator*=(const Wide& other) { return *this = *this * other; }
Wide& Wide::operator/=(const Wide& other) { return *this = *this / other; }

Wide operator-(const Wide& x) {
  Wide result = x;
  result.get()->_mpfr_sign *= -1;
  return result;
}

Wide operator+(const Wide& a, const Wide& b) {
  Wide result;
  add(result.get(), a, b, 1);
  return result;
}

Wide operator-(const Wide& a, const Wide& b) {
  Wide result;
  add(result.get(), a, b, -1);
  return result;
}

Wide operator*(const Wide& a, const Wide& b) {
  Wide result;
  multiply(result.get(), a, b);
  return result;
}

Wide operator/(const Wide& a, const Wide& b) {
  Wide result;
  mpfr_div(result.get(), a.get(), b.get(), MPFR_RNDN);
  return result;
}

bool operator==(const Wide& a, const Wide& b) { return mpfr_equal_p(a.get(), b.get()) != 0; }

std::partial_ordering operator<=>(const Wide& a, const Wide& b) {
  if (mpfr_nan_p(a.get()) || mpfr_nan_p(b.get())) return std::partial_ordering::unordered;
  return mpfr_cmp(a.get(), b.get()) <=> 0;
}

double to_double(const Wide& x) { return mpfr_get_d(x.get(), MPFR_RNDN); }

Extended to_extended(const Wide& x) {
  const mpfr_srcptr value = x.get();
  if (mpfr_zero_p(value)) return value->_mpfr_sign * Extended(0);
  const mpfr_prec_t count = value->_mpfr_prec / limbs::width;
  if (count < 2 || value->_mpfr_exp <= -double_bias || value->_mpfr_exp > double_bias)
    return mpfr_get_ld(value, MPFR_RNDN);
  // MPFR's own conversion allocates. The two leading limbs hold all that an Extended can.
  const std::span<const mp_limb_t> leading = std::span(value->_mpfr_d, count).last(2);
  const Extended fraction = (Extended(leading[1]) + Extended(leading[0]) * 0x1p-64) * 0x1p-64;
  const auto power = static_cast<std::uint64_t>(value->_mpfr_exp + double_bias) << double_fraction_bits;
  return fraction * (value->_mpfr_sign * std::bit_cast<double>(power));
}

std::string to_decimal(const Wide& x, int digits) {
  constexpr int room_for_sign_and_exponent = 32;
  std::string text(digits + room_for_sign_and_exponent, '\0');
  text.resize(mpfr_snprintf(text.data(), text.size(), "%.*Rg", digits, x.get()));
  return text;
}

}  // namespace assay
