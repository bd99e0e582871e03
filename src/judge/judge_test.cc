#include "judge/judge.h"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>

#include "judge/test_cases.h"

namespace assay {
namespace {

Tensor transformed(Tensor tensor, const std::function<double(double)>& function) {
  for (Index i = 0; i < tensor.size(); ++i) tensor.set(i, function(tensor.at(i).real()));
  return tensor;
}

Tensor normal(Dtype dtype, const Shape& shape, std::uint64_t seed) {
  Random random(seed);
  return normal_tensor({dtype, shape}, 1, random);
}

Verdict verdict_for(const Case& test, Check check, std::vector<Tensor> tensors, double work_limit = 1e7) {
  return verdict_on(test, check, {.tensors = std::move(tensors)}, work_limit);
}

// The accumulator is rounded to `accumulator` after each `tile` terms.
Tensor product(const Tensor& a, const Tensor& b, Dtype accumulator, Index tile) {
  const Index inner = b.shape()[0];
  const Index columns = b.shape()[1];
  Tensor result({a.dtype(), {a.shape()[0], columns}});
  for (Index i = 0; i < result.size(); ++i) {
    double total = 0;
    for (Index k = 0; k < inner; ++k) {
      total += a.at(i / columns * inner + k).real() * b.at(k * columns + i % columns).real();
      if (k % tile == tile - 1) total = round_to(accumulator, total);
    }
    result.set(i, total);
  }
  return result;
}

TEST(Band, AnErrorIsGradedByItsSize) {
  const Tensor x = f64({0.5, 1.5});
  const Case test = case_of({x}, {{"sin"}});
  for (const auto& [excess, grade] : {std::pair(2e-16, Grade::ok), {3e-14, Grade::imprecise}, {1e-12, Grade::wrong}}) {
    const double factor = 1 + excess;
    EXPECT_EQ(verdict_for(test, Check::value, {transformed(x, [&](double v) { return std::sin(v) * factor; })}).grade,
              grade)
        << excess;
  }
}

TEST(Range, ARowWhoseSquaresOverflowMayBeNanEvenWhereItsRightResultIsZero) {
  const Tensor lost = f32({std::nan(""), std::nan(""), std::nan("")});
  for (const auto& [scale, grade] : {std::pair(0x1p100, Grade::undecided), {0x1p50, Grade::nonfinite}}) {
    const Case test = case_of({f32({scale, 2 * scale, 3 * scale})}, {{"layer_norm", {0}, {{"normalized_shape", 3}}}});
    EXPECT_EQ(verdict_for(test, Check::value, {lost}).grade, grade) << scale;
  }
}

TEST(Band, AGradientThatSumsWhatAMeanRepeatsMayBeAddedInTurn) {
  constexpr Index rows = 4;
  constexpr Index length = 1 << 12;
  constexpr Index channels = 64;
  Case test = case_of({normal(Dtype::float32, {rows, length, channels}, 0), normal(Dtype::float32, {channels}, 1)},
                      {{"add", {0, 1}}, {"mean", {2}, {{"dim", 1}}}});
  test.direction[0].reset();
  test.cotangent = {normal(Dtype::float32, {rows, channels}, 2)};
  Tensor gradient({Dtype::float32, {channels}});
  for (Index i = 0; i < rows * length * channels; ++i)
    gradient.set(i % channels,
                 gradient.at(i % channels) +
                     test.cotangent[0]->at(i / (length * channels) * channels + i % channels) / double{length});
  EXPECT_FALSE(fails(verdict_for(test, Check::vjp, {gradient}).grade));
  EXPECT_EQ(verdict_for(test, Check::vjp, {transformed(gradient, [](double v) { return 1.01 * v; })}).grade,
            Grade::wrong);
}

TEST(MeetingWrites, AnyOneMayWinAndNothingBetweenThem) {
  const std::vector inputs{f32({0, 0, 5}), Tensor({Dtype::int64, {4}}, {1, 0, 1, 1}), f32({1, 7, 2, 4})};
  for (const char* op : {"index_copy", "scatter"}) {
    const Case test = case_of(inputs, {{op, {0, 1, 2}, {{"dim", 0}}}, {"square", {3}}});
    for (const double each : {1, 4, 16})
      EXPECT_EQ(verdict_for(test, Check::value, {f32({49, each, 25})}).grade, Grade::ok) << op << each;
    for (const double each : {0.0, 4.1, 9.0})
      EXPECT_EQ(verdict_for(test, Check::value, {f32({49, each, 25})}).reason, Reason::stray_write) << op << each;
  }
}

TEST(MeetingWrites, AWrongGradientIsExcusedOnlyWhereTwoMeet) {
  const Tensor ones = f32({1, 1, 1, 1}, {2, 2});
  for (const auto& [axis, grade] : {std::pair(0, Grade::undecided), {1, Grade::wrong}}) {
    const Tensor index({Dtype::int64, {2, 2}}, {0, 1, 0, 1});
    const Case test = case_of({ones, index, ones}, {{"scatter", {0, 1, 2}, {{"dim", axis}}}});
    EXPECT_EQ(verdict_for(test, Check::vjp, {f32({90, 90, 90, 90}, {2, 2}), ones}).grade, grade) << axis;
  }
}

TEST(Band, ATextbookFormIsImpreciseAndANaiveOneIsWrong) {
  EXPECT_EQ(verdict_for(case_of({f64({22})}, {{"tanh"}}), Check::vjp, {f64({0})}).grade, Grade::imprecise);
  EXPECT_EQ(verdict_for(case_of({f64({22})}, {{"tanh"}}), Check::vjp, {f64({1e-12})}).grade, Grade::wrong);
  Case one_hot = case_of({f32({16, 0})}, {{"softmax"}});
  one_hot.cotangent = {f32({1, 0})};
  EXPECT_EQ(verdict_for(one_hot, Check::vjp, {f32({0x1p-23, -std::exp(-16)})}).grade, Grade::imprecise);
  EXPECT_EQ(verdict_for(case_of({f32({-6})}, {{"gelu"}}), Check::value, {f32({0})}).grade, Grade::imprecise);
  EXPECT_EQ(verdict_for(case_of({f32({1e-8})}, {{"expm1"}}), Check::value, {f32({0})}).grade, Grade::wrong);
}

TEST(Band, AFactorThatUnderflowsLosesItsProductAndNoMore) {
  EXPECT_EQ(verdict_for(case_of({f64({-710})}, {{"silu"}}), Check::value, {f64({0})}).grade, Grade::imprecise);
  EXPECT_EQ(verdict_for(case_of({f64({-690})}, {{"silu"}}), Check::value, {f64({0})}).grade, Grade::wrong);
  const auto graded = [](double x) {
    Case test = case_of({f32({x}), f32({1})}, {{"logaddexp", {0, 1}}});
    test.cotangent = {f32({1e6})};
    return verdict_for(test, Check::vjp, {f32({0}), f32({1e6})}).grade;
  };
  EXPECT_EQ(graded(-95), Grade::imprecise);
  EXPECT_EQ(graded(-80), Grade::wrong);
}

TEST(Band, TheRuleOfAStandardDeviationMaySubtractARoundedMean) {
  const Case test = case_of({f32({2504.46142578125, 2504.554443359375})}, {{"std"}});
  EXPECT_EQ(verdict_for(test, Check::vjp, {f32({-0.70525, 0.70896})}).grade, Grade::imprecise);
  EXPECT_EQ(verdict_for(test, Check::vjp, {f32({-0.6, 0.8})}).grade, Grade::wrong);
}

TEST(Band, TheRuleOfQrLosesTheConditionOfItsTriangle) {
  // The sum of Q's squares is constant, so its gradient is zero.
  const auto graded = [](double corner, double error) {
    const Case test = case_of({f64({1, 1, 1, corner}, {2, 2})}, {{"qr"}, {"square", {1}}, {"sum", {3}}});
    return verdict_for(test, Check::vjp, {f64({0, error, 0, 0}, {2, 2})}).grade;
  };
  EXPECT_FALSE(fails(graded(1 + 1e-10, 1e-6)));
  EXPECT_EQ(graded(1 + 1e-10, 1e-2), Grade::wrong);
  EXPECT_EQ(graded(2, 1e-6), Grade::wrong);
}

TEST(Band, TheRuleOfLogSoftmaxSubtractsAProbabilityFromOne) {
  const auto graded = [](double lead, double got) {
    Case test = case_of({f32({lead, 0})}, {{"log_softmax"}});
    test.cotangent = {f32({1, 0})};
    return verdict_for(test, Check::vjp, {f32({got, -1 / (1 + std::exp(lead))})}).grade;
  };
  EXPECT_EQ(graded(40, 0), Grade::imprecise);
  EXPECT_EQ(graded(40, 1e-5), Grade::wrong);
  EXPECT_EQ(graded(8, 0), Grade::wrong);
}

TEST(Band, TheRuleOfLogSumExpLosesTheCountOfHugeEqualTerms) {
  const auto graded = [](double x) {
    const Case test = case_of({f32(std::vector(40, x))}, {{"logsumexp", {0}, {{"dim", 0}}}});
    return verdict_for(test, Check::vjp, {f32(std::vector(40, 1.0))}).grade;
  };
  EXPECT_FALSE(fails(graded(1e30)));
  EXPECT_EQ(graded(1e4), Grade::wrong);
}

TEST(Band, TheRuleOfSoftmaxMayReadARoundedLogSumExp) {
  const auto graded = [](double x, double factor) {
    Case test = case_of({f64({x, x})}, {{"softmax"}});
    test.cotangent = {f64({1, -1})};
    return verdict_for(test, Check::vjp, {f64({factor / 2, -factor / 2})}).grade;
  };
  EXPECT_EQ(graded(4608, 1 + 4e-13), Grade::imprecise);
  EXPECT_EQ(graded(4608, 1 + 4e-11), Grade::wrong);
  EXPECT_EQ(graded(1, 1 + 4e-13), Grade::wrong);
}

TEST(Band, ASpreadTooSmallForTheReplaysToShowFailsNothing) {
  const auto bfloat16 = [](const std::vector<double>& elements) { return Tensor({Dtype::bfloat16, {3}}, elements); };
  Case test = case_of({bfloat16({-88, -2.375, -8.5})}, {{"softmax"}});
  test.cotangent = {bfloat16({0x1p20, 0x1p20, 0x1p20})};
  EXPECT_FALSE(fails(verdict_for(test, Check::vjp, {bfloat16({1.2e-34, 0, 0})}).grade));
  EXPECT_EQ(verdict_for(test, Check::vjp, {bfloat16({1e-15, 0, 0})}).grade, Grade::wrong);
}

TEST(Band, ALayerNormMayOverflowBeforeItAddsItsBias) {
  const auto graded = [](double weight) {
    const Case test = case_of({f32({0, 0, 3}), f32({1, 1, weight}), f32({0, 0, -weight})},
                              {{"layer_norm", {0, 1, 2}, {{"normalized_shape", 3}, {"eps", 0.0}}}});
    return verdict_for(test, Check::value, {f32({-std::sqrt(0.5), -std::sqrt(0.5), infinity})}).grade;
  };
  EXPECT_FALSE(fails(graded(3e38)));
  EXPECT_EQ(graded(2e38), Grade::nonfinite);
}

TEST(Band, TheRuleOfCopysignMayDivideItsResultByItsOperand) {
  const Case test = case_of({f32({0.71875}), f32({0.5})}, {{"copysign", {0, 1}}});
  EXPECT_FALSE(fails(verdict_for(test, Check::hvp, {f32({-6e-8}), f32({0})}).grade));
  EXPECT_EQ(verdict_for(test, Check::hvp, {f32({1e-4}), f32({0})}).grade, Grade::wrong);
}

TEST(Band, ThePartsOfAComplexQuotientAreRoundedBeforeTheyCancel) {
  Tensor z({Dtype::complex64, {1}});
  z.set(0, {0.7, -1.3});
  const Case test = case_of({z}, {{"div", {0, 0}}, {"imag", {1}}});
  EXPECT_FALSE(fails(verdict_for(test, Check::value, {f32({-1.5e-8})}).grade));
  EXPECT_EQ(verdict_for(test, Check::value, {f32({1e-4})}).grade, Grade::wrong);
}

TEST(Band, TheTanhInsideGeluMayStayOneRoundingShortOfItsLimit) {
  const Case test = case_of({f32({-5.4})}, {{"gelu", {0}, {{"approximate", "tanh"}}}});
  EXPECT_EQ(verdict_for(test, Check::value, {f32({-1.61e-7})}).grade, Grade::imprecise);
  EXPECT_EQ(verdict_for(test, Check::value, {f32({-1e-4})}).grade, Grade::wrong);
}

TEST(Members, ADerivativeIsUndecidedWhereItsMatrixHasAValueThatOverflows) {
  const auto graded = [](const std::vector<double>& got) {
    Case test =
        case_of({f32({1e-30, 0, 0, 1, 1, 0, 0, 1}, {2, 2, 2}), f32({1e30, 1, 1, 1}, {2, 2, 1})}, {{"solve", {0, 1}}});
    test.direction = {std::nullopt, f32({0, 1, 1, 1}, {2, 2, 1})};
    return verdict_for(test, Check::jvp, {f32(got, {2, 2, 1})}).grade;
  };
  EXPECT_FALSE(fails(graded({not_a_number, not_a_number, 1, 1})));
  EXPECT_EQ(graded({not_a_number, not_a_number, 1, not_a_number}), Grade::nonfinite);
}

TEST(Refusals, OnlyTheDriverThatAssumesFullRankMayDeclineLess) {
  const auto graded = [](const char* driver) {
    const Case test =
        case_of({f32({8, -4, -4, 2}, {2, 2}), f32({1, -1}, {2, 1})}, {{"lstsq", {0, 1}, {{"driver", driver}}}});
    return verdict_on(test, Check::value, {.status = Answer::refused}).grade;
  };
  EXPECT_EQ(graded("gels"), Grade::undecided);
  EXPECT_EQ(graded("gelsd"), Grade::crashed);
}

TEST(Refusals, ASingularMatrixMayBeDeclinedWithoutARightHandSide) {
  const Case test = case_of({f32({0}, {1, 1}), Tensor({Dtype::float32, {1, 0}})}, {{"solve", {0, 1}}});
  EXPECT_EQ(verdict_on(test, Check::value, {.status = Answer::refused}).grade, Grade::undecided);
}

TEST(Ties, TheSharesOfAGradientMustAddUpInBothTiers) {
  for (const double limit : {1e7, 0.0}) {
    const Case row = case_of({f32({3, 1, 3})}, {{"amax"}});
    for (const double share : {0.0, 0.3, 0.5, 1.0})
      EXPECT_EQ(verdict_for(row, Check::vjp, {f32({share, 0, 1 - share})}, limit).grade, Grade::ok) << share;
    for (const double each : {0.0, 0.499, 1.0})
      EXPECT_EQ(verdict_for(row, Check::vjp, {f32({each, 0, each})}, limit).reason, Reason::unbalanced_tie) << each;
    const Case pair = case_of({f32({2, 5}), f32({2, 1})}, {{"maximum", {0, 1}}});
    EXPECT_EQ(verdict_for(pair, Check::vjp, {f32({0.5, 1}), f32({0.5, 0})}, limit).grade, Grade::ok);
    EXPECT_EQ(verdict_for(pair, Check::vjp, {f32({1, 1}), f32({1, 0})}, limit).reason, Reason::unbalanced_tie);
  }
}

TEST(Ties, AKinkThatIsNoTieTakesAnySlopeBetweenItsSides) {
  for (const double slope : {0.0, 0.5, 1.0})
    EXPECT_EQ(verdict_for(case_of({f32({0, 0})}, {{"relu"}}), Check::vjp, {f32({slope, slope})}).grade, Grade::ok);
  for (const char* op : {"clamp_min", "copysign"})
    EXPECT_EQ(verdict_for(case_of({f32({0}), f32({0})}, {{op, {0, 1}}}), Check::vjp, {f32({0}), f32({0})}).grade,
              Grade::ok);
}

TEST(Band, AnOpWhoseRuleCancelsNothingLosesNothing) {
  EXPECT_EQ(verdict_for(case_of({f64({1e-30})}, {{"i0"}}), Check::vjp, {f64({0})}).grade, Grade::wrong);
  EXPECT_EQ(verdict_for(case_of({f64({2})}, {{"sgn"}}), Check::vjp, {f64({1e-20})}).grade, Grade::wrong);
}

TEST(Band, NoTextbookFormHidesALostDigitOnOrdinaryInputs) {
  for (const Op& op : op_table()) {
    if (op.textbook.loss == nullptr) continue;
    const std::vector inputs(op.fewest_operands, f64({-1.5, -0.5, 0.75, 2}));
    const Case test = case_of(inputs, {{op.name, op.fewest_operands == 1 ? ValueIds{0} : ValueIds{0, 1}}});
    for (const Check check : {Check::value, Check::jvp, Check::jvp2, Check::jvp3}) {
      Problem problem(test, false);
      WideReference reference(problem, check, 1e7);
      for (std::size_t off = 0; off < 4; ++off) {
        std::vector<std::complex<double>> elements(reference.truth().values.begin(), reference.truth().values.end());
        elements[off] += 1e-10 * (1 + std::abs(elements[off]));
        EXPECT_EQ(verdict_for(test, check, tensors_of(test, check, elements)).grade, Grade::wrong)
            << op.name << " " << name_of(check);
      }
    }
  }
}

TEST(Band, APlainLoopOverEqualTermsPassesAndALostTileDoesNot) {
  constexpr Index count = 131072;
  const Case test = case_of({f32(std::vector(count, 0.1))}, {{"sum"}});
  float total = 0;
  for (Index i = 0; i < count; ++i) total += 0.1F;
  const auto graded = [&](double sum) {
    return verdict_for(test, Check::value, {Tensor({Dtype::float32, {}}, {sum})}).grade;
  };
  EXPECT_FALSE(fails(graded(total)));
  EXPECT_EQ(graded(0.1 * (count - 2048)), Grade::wrong);
}

TEST(Band, APlainLoopInABackwardPassPasses) {
  constexpr Index count = 20000;
  const Case test = case_of({f32({1}), f32(std::vector(count, 0.1))}, {{"mul", {0, 1}}});
  float total = 0;
  for (Index i = 0; i < count; ++i) total += 0.1F;
  const auto graded = [&](double sum) {
    return verdict_for(test, Check::vjp, {f32({sum}), f32(std::vector(count, 1.0))}).grade;
  };
  EXPECT_FALSE(fails(graded(total)));
  EXPECT_EQ(graded(0.1 * (count - 128)), Grade::wrong);
}

TEST(Band, ASwallowedNanIsWrong) {
  const Verdict verdict = verdict_for(case_of({f32({not_a_number, 1})}, {{"relu"}}), Check::value, {f32({0, 1})});
  EXPECT_EQ(verdict.grade, Grade::wrong);
  EXPECT_EQ(verdict.reason, Reason::swallowed_nan);
}

TEST(Band, EachMemberOfABatchHasItsOwnScale) {
  const Case test = case_of({f32({2e3, 0, 0, 3e3, 2, 1, 1, 3}, {2, 2, 2})}, {{"det"}});
  EXPECT_EQ(verdict_for(test, Check::value, {f32({6e6, 5})}).grade, Grade::ok);
  EXPECT_EQ(verdict_for(test, Check::value, {f32({6e6, 0})}).grade, Grade::wrong);
}

TEST(WholeTensor, ANarrowAccumulatorFailsAndAWideOnePasses) {
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    const Tensor a = normal(Dtype::bfloat16, {8, 2048}, seed);
    const Tensor b = normal(Dtype::bfloat16, {2048, 16}, seed + 100);
    const Case test = case_of({a, b}, {{"matmul", {0, 1}}});
    EXPECT_EQ(verdict_for(test, Check::value, {product(a, b, Dtype::float32, 1)}).grade, Grade::ok);
    EXPECT_EQ(verdict_for(test, Check::value, {product(a, b, Dtype::bfloat16, 8)}).grade, Grade::wrong);
  }
}

TEST(WholeTensor, SmallErrorsFailTogetherAndNotAlone) {
  // 8,192 elements take the quick way for large outputs, which must not let them through.
  for (const Index count : {64, 8192}) {
    const Tensor x = normal(Dtype::bfloat16, {count}, 0);
    const Case test = case_of({x}, {{"deg2rad"}});
    const auto off_by = [&](double factor) {
      return transformed(x, [&](double v) { return v * factor * std::numbers::pi / 180; });
    };
    Tensor one_off = off_by(1);
    one_off.set(3, off_by(1.025).at(3));
    EXPECT_EQ(verdict_for(test, Check::value, {one_off}).grade, Grade::ok);
    EXPECT_EQ(verdict_for(test, Check::value, {off_by(1.025)}).reason, Reason::whole_tensor);
  }
}

TEST(Kinks, AnySlopeBetweenTheTwoSidesPassesAndNoOther) {
  const Case test = case_of({f64({0})}, {{"abs"}});
  for (const Check check : {Check::jvp, Check::vjp}) {
    for (const double slope : {-1.0, 0.0, 0.3, 1.0})
      EXPECT_EQ(verdict_for(test, check, {f64({slope})}).grade, Grade::ok);
    EXPECT_EQ(verdict_for(test, check, {f64({1.001})}).reason, Reason::outside_kink);
    EXPECT_EQ(verdict_for(test, check, {f64({not_a_number})}).grade, Grade::nonfinite);
  }
}

TEST(Masks, TheGradientBesideAMaskIsChecked) {
  const Case test = case_of({f64({0, 0, -infinity})}, {{"log_softmax"}});
  EXPECT_EQ(verdict_for(test, Check::vjp, {f64({-0.5, -0.5, 1})}).grade, Grade::ok);
  EXPECT_EQ(verdict_for(test, Check::vjp, {f64({not_a_number, -0.5, 1})}).grade, Grade::nonfinite);
  EXPECT_EQ(verdict_for(test, Check::vjp, {f64({0, 0, 1})}).grade, Grade::wrong);
}

TEST(Masks, ARowThatIsAllMaskHasNoGradient) {
  const Case test = case_of({f64({0, 1}), f64({-infinity, -infinity})}, {{"add", {0, 1}}, {"logsumexp", {2}}});
  const Tensor lost = f64({not_a_number, not_a_number});
  EXPECT_EQ(verdict_for(test, Check::vjp, {lost, lost}).grade, Grade::undecided);
}

TEST(FastTier, OneBadElementOfALargeGradientFailsAndIsFound) {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    const Tensor x = normal(Dtype::float32, {4, 128}, seed);
    const Case test = case_of({x}, {{"square"}, {"sum", {1}, {{"dim", 1}}}});
    Tensor gradient = transformed(x, [](double v) { return 2 * v; });
    const Verdict right = verdict_for(test, Check::vjp, {gradient}, 1e4);
    EXPECT_EQ(right.grade, Grade::ok);
    EXPECT_EQ(right.basis, Basis::float64);
    const Index bad = 128 + Random(seed).below(128);
    gradient.set(bad, gradient.at(bad) + 0.1);
    const Verdict wrong = verdict_for(test, Check::vjp, {gradient}, 1e4);
    EXPECT_EQ(wrong.grade, Grade::wrong);
    EXPECT_EQ(wrong.evidence.value_or(Evidence()).element, "a[1, " + std::to_string(bad - 128) + "]");
  }
}

// The true answer to the check, times a factor.
Verdict fast_verdict_for_scaled_truth(Case test, Check check, double factor) {
  test.direction.clear();
  test.cotangent.clear();
  draw_probes(test, 1);
  Problem problem(test, false);
  WideReference reference(problem, check, 1e9);
  const auto scaled = [&](ExtendedComplex z) { return std::complex<double>(z) * factor; };
  return verdict_on(test, check, {.tensors = tensors_of(test, check, mapped(reference.truth().values, scaled))}, 0);
}

TEST(FastTier, ADerivativeThatNoGaugeChangesIsDecided) {
  const Tensor batch = normal(Dtype::float64, {3, 4, 4}, 0);
  for (const Case& test :
       {case_of({batch}, {{"qr"}, {"square", {1}}}), case_of({batch}, {{"svd"}, {"matmul", {1, 3}}}),
        case_of({batch},
                {{"transpose", {0}, {{"dim0", 1}, {"dim1", 2}}}, {"add", {0, 1}}, {"eigh", {2}}, {"square", {4}}})}) {
    for (const Check check : {Check::jvp, Check::vjp}) {
      const Verdict right = fast_verdict_for_scaled_truth(test, check, 1);
      EXPECT_TRUE(is_decided(right.grade) && !fails(right.grade)) << describe(right);
      EXPECT_EQ(fast_verdict_for_scaled_truth(test, check, 1 + 1e-8).grade, Grade::wrong);
    }
  }
}

TEST(FastTier, FailsADerivativeAloneOnlyIfItStaysAmongTheHermitianMatrices) {
  const Tensor a = normal(Dtype::float32, {90, 90}, 0);
  const std::vector<TestStep> steps{{"transpose", {0}, {{"dim0", 0}, {"dim1", 1}}}, {"add", {0, 1}}, {"eigvalsh", {2}}};
  const Tensor huge = transformed(a, [](double x) { return 100 + x; });
  EXPECT_EQ(verdict_for(case_of({a}, steps), Check::vjp, {huge}, 0).grade, Grade::wrong);
  const Verdict leaving = verdict_for(case_of({a}, {{"neg"}, {"eigvalsh", {1}}}), Check::vjp, {huge}, 0);
  EXPECT_EQ(leaving.grade, Grade::undecided);
  EXPECT_NE(leaving.detail.find("defined on Hermitian matrices only"), std::string::npos) << leaving.detail;
}

TEST(FastTier, AHigherDerivativeIsHeldToMoreDigitsThanItsDifferencesKeep) {
  const Case test = case_of({normal(Dtype::float64, {200}, 0)}, {{"sin"}});
  for (const Check check : {Check::hvp, Check::jvp3}) {
    const Verdict right = fast_verdict_for_scaled_truth(test, check, 1);
    EXPECT_EQ(right.grade, Grade::ok) << describe(right);
    EXPECT_EQ(fast_verdict_for_scaled_truth(test, check, 1 + 1e-11).grade, Grade::wrong);
  }
}

TEST(LaterCalls, TheyMayDifferWithinRoundingAndNoFurther) {
  const Case test = case_of({f64({1, 2})}, {{"sqrt"}});
  const std::vector right{f64({1, std::numbers::sqrt2})};
  const std::vector near{f64({1 + 0x1p-52, std::numbers::sqrt2})};
  const std::vector far{f64({1, 1.4})};
  const auto graded = [&](const std::vector<Tensor>& again, const std::vector<Tensor>& after_change) {
    return verdict_on(test, Check::value, {.tensors = right, .watch = Answer::Watch{test.inputs, again, after_change}});
  };
  EXPECT_EQ(graded(near, near).grade, Grade::ok);
  EXPECT_EQ(graded(far, right).reason, Reason::not_repeatable);
  EXPECT_EQ(graded(right, far).reason, Reason::stale_input);
}

TEST(Verdicts, AFewUndecidedElementsAreCountedAndManyLeaveTheCheckUndecided) {
  const auto graded = [](const std::vector<double>& x) {
    return verdict_for(case_of({f64(x)}, {{"floor"}}), Check::vjp, {f64({0, 0, 0})});
  };
  const Verdict few = graded({0.5, 1, 1.5});
  EXPECT_EQ(few.grade, Grade::ok);
  EXPECT_EQ(few.detail, "1 of 3 elements are undecided");
  EXPECT_EQ(graded({0.5, 1, 2}).grade, Grade::undecided);
}

}  // namespace
}  // namespace assay
