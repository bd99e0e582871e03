#include <gtest/gtest.h>

#include <span>

#include "tensor/random.h"
#include "wide/special.h"

namespace assay {
namespace {

// Runs of ones and zeros make long carries, ties and cancellation common.
Wide drawn(Random& random) {
  Wide x = random.sign();
  const std::span significand(x.get()->_mpfr_d, Precision::bits() / GMP_NUMB_BITS);
  for (mp_limb_t& limb : significand) {
    const auto one_bit = mp_limb_t{1} << random.below(GMP_NUMB_BITS);
    const auto any = static_cast<mp_limb_t>(random.below(1L << 32)) << 32U | random.below(1L << 32);
    limb = std::array<mp_limb_t, 8>{0, 0, ~0UL, ~0UL, 1, one_bit, ~one_bit, any}.at(random.below(8));
  }
  significand.back() |= mp_limb_t{1} << (GMP_NUMB_BITS - 1);
  const Index reach = std::array<Index, 3>{1, 3, Precision::bits() + 140}.at(random.below(3));
  return ldexp(x, static_cast<int>(random.below(reach)));
}

template <class Operation, class... Operands>
Wide by_mpfr(Operation operation, const Operands&... operands) {
  Wide result;
  operation(result.get(), operands.get()..., MPFR_RNDN);
  return result;
}

bool same_bits(const Wide& a, const Wide& b) { return a == b && copysign(Wide(1), a) == copysign(Wide(1), b); }

class AtPrecision : public testing::TestWithParam<int> {
 protected:
  Precision precision{GetParam()};
  Random random{static_cast<std::uint64_t>(GetParam())};
};

TEST_P(AtPrecision, SumsAndProductsHaveTheBitsOfMpfr) {
  for (int trial = 0; trial < 30'000; ++trial) {
    const Wide a = drawn(random);
    const Wide b = trial % 100 == 0 ? a : drawn(random);
    Wide total = a;
    total -= b;
    ASSERT_TRUE(same_bits(a + b, by_mpfr(mpfr_add, a, b))) << trial;
    ASSERT_TRUE(same_bits(total, by_mpfr(mpfr_sub, a, b))) << trial;
    ASSERT_TRUE(same_bits(a * b, by_mpfr(mpfr_mul, a, b))) << trial;
  }
}

TEST_P(AtPrecision, ConversionsAgreeWithMpfr) {
  for (int exponent = -1100; exponent < 1100; ++exponent) {
    const double narrow = std::ldexp(random.normal(), exponent);
    ASSERT_EQ(mpfr_cmp_d(Wide(narrow).get(), narrow), 0);
    ASSERT_EQ(to_extended(Wide(narrow)), narrow);
    const Wide wide = ldexp(drawn(random), exponent);
    const Extended right = mpfr_get_ld(wide.get(), MPFR_RNDN);
    ASSERT_LE(std::abs(to_extended(wide) - right), std::abs(right) * std::numeric_limits<Extended>::epsilon());
  }
  EXPECT_TRUE(std::signbit(to_extended(Wide(-0.0))));
}

TEST_P(AtPrecision, ElementaryFunctionsAgreeWithMpfr) {
  using Pair = std::pair<Wide (*)(const Wide&), int (*)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t)>;
  const std::vector<Pair> pairs{{acos, mpfr_acos}, {acosh, mpfr_acosh}, {asin, mpfr_asin}, {asinh, mpfr_asinh},
                                {atan, mpfr_atan}, {atanh, mpfr_atanh}, {cos, mpfr_cos},   {cosh, mpfr_cosh},
                                {exp, mpfr_exp},   {expm1, mpfr_expm1}, {log, mpfr_log},   {log1p, mpfr_log1p},
                                {sin, mpfr_sin},   {sinh, mpfr_sinh},   {tan, mpfr_tan},   {tanh, mpfr_tanh},
                                {erf, mpfr_erf}};
  const Wide ulp = working_epsilon<Wide>();
  std::vector<Wide> points{0, 1, -1, 1 + ulp, 1 - ulp, ulp - 1, pi<Wide>(), pi<Wide>() / 2, 4, infinity};
  for (int exponent = -24; exponent < 24; ++exponent) points.push_back(ldexp(random.normal() / Wide(3), exponent));
  for (const auto& [ours, theirs] : pairs) {
    for (const Wide& x : points) {
      const Wide got = ours(x);
      const Wide right = by_mpfr(theirs, x);
      EXPECT_TRUE(isnan(right) ? isnan(got) : got == right || abs(got - right) <= 2 * ulp * abs(right)) << to_double(x);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Bits, AtPrecision, testing::Values(64, 128, 192, 256, 320, 384, 448));

}  // namespace
}  // namespace assay
