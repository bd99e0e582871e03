#include "wide/wide.h"

#include <algorithm>

namespace assay {
namespace {

template <class Operation>
Wide combined(Operation operation, const Wide& a, const Wide& b) {
  Wide result;
  operation(result.get(), a.get(), b.get(), MPFR_RNDN);
  return result;
}

std::size_t limb_count(mpfr_prec_t bits) { return (bits + GMP_NUMB_BITS - 1) / GMP_NUMB_BITS; }

}  // namespace

void Wide::reset(mpfr_prec_t bits) {
  mp_limb_t* limbs = limbs_.data();
  if (limb_count(bits) > limbs_.size()) {
    more_limbs_.resize(limb_count(bits));
    limbs = more_limbs_.data();
  }
  mpfr_custom_init_set(&value_, MPFR_ZERO_KIND, 0, bits, limbs);
}

Wide::Wide(double value) : Wide() { mpfr_set_d(get(), value, MPFR_RNDN); }

template <>
Wide from_extended(Extended value) {
  Wide result;
  mpfr_set_ld(result.get(), value, MPFR_RNDN);
  return result;
}

Wide& Wide::operator=(const Wide& other) {
  if (this == &other) return *this;
  value_ = other.value_;
  if (limb_count(mpfr_get_prec(get())) > limbs_.size()) {
    more_limbs_ = other.more_limbs_;
    mpfr_custom_move(get(), more_limbs_.data());
  } else {
    limbs_ = other.limbs_;
    mpfr_custom_move(get(), limbs_.data());
  }
  return *this;
}

template <class Operation>
Wide& Wide::update(Operation operation, const Wide& other) {
  if (mpfr_get_prec(get()) != Precision::bits()) return *this = combined(operation, *this, other);
  operation(get(), get(), other.get(), MPFR_RNDN);
  return *this;
}

Wide& Wide::operator+=(const Wide& other) { return update(mpfr_add, other); }
Wide& Wide::operator-=(const Wide& other) { return update(mpfr_sub, other); }
Wide& Wide::operator*=(const Wide& other) { return update(mpfr_mul, other); }
Wide& Wide::operator/=(const Wide& other) { return update(mpfr_div, other); }

Wide operator-(const Wide& x) {
  Wide result = x;
  mpfr_neg(result.get(), result.get(), MPFR_RNDN);
  return result;
}

Wide operator+(const Wide& a, const Wide& b) { return combined(mpfr_add, a, b); }
Wide operator-(const Wide& a, const Wide& b) { return combined(mpfr_sub, a, b); }
Wide operator*(const Wide& a, const Wide& b) { return combined(mpfr_mul, a, b); }
Wide operator/(const Wide& a, const Wide& b) { return combined(mpfr_div, a, b); }

bool operator==(const Wide& a, const Wide& b) { return mpfr_equal_p(a.get(), b.get()) != 0; }

std::partial_ordering operator<=>(const Wide& a, const Wide& b) {
  if (mpfr_unordered_p(a.get(), b.get()) != 0) return std::partial_ordering::unordered;
  return mpfr_cmp(a.get(), b.get()) <=> 0;
}

double to_double(const Wide& x) { return mpfr_get_d(x.get(), MPFR_RNDN); }
Extended to_extended(const Wide& x) { return mpfr_get_ld(x.get(), MPFR_RNDN); }

std::string to_decimal(const Wide& x, int digits) {
  constexpr int room_for_sign_and_exponent = 32;
  std::string text(digits + room_for_sign_and_exponent, '\0');
  text.resize(mpfr_snprintf(text.data(), text.size(), "%.*Rg", digits, x.get()));
  return text;
}

}  // namespace assay
