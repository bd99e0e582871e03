#include <gtest/gtest.h>

#include <cmath>

#include "judge/test_cases.h"

namespace assay {
namespace {

constexpr Index whole_count = 12;

Tensor filled_with(Dtype dtype, const auto& element) {
  Tensor tensor({dtype, {whole_count}});
  for (Index i = 0; i < whole_count; ++i) tensor.set(i, element(i));
  return tensor;
}

// In both tiers, the right answer passes and one that is off by one in any single element fails.
void expect_exact(const Case& test, const auto& right) {
  const Dtype dtype = test.program.entry().output_types()[0].dtype;
  for (const double work_limit : {1e7, 0.0}) {
    EXPECT_EQ(verdict_on(test, Check::value, {.tensors = {filled_with(dtype, right)}}, work_limit).grade, Grade::ok);
    for (Index off = 0; off < whole_count; ++off) {
      const Tensor got = filled_with(dtype, [&](Index i) { return right(i) + (i == off ? 1 : 0); });
      EXPECT_EQ(verdict_on(test, Check::value, {.tensors = {got}}, work_limit).grade, Grade::wrong) << off;
    }
  }
}

TEST(WholeNumbers, QuantisedValuesAreExactAwayFromABoundary) {
  Random random(1, "quantised");
  const Tensor x = filled_with(Dtype::float32, [&](Index) { return std::round(random.uniform(-90, 90)) + 0.25; });
  const Case plain = case_of({x}, {{"mul", {0, 0}}, {"sqrt", {1}}, {"round", {2}}, {"to", {3}, {{"dtype", "int8"}}}});
  expect_exact(plain, [&](Index i) { return std::round(std::abs(x.at(i).real())); });
}

// The largest of many disturbed equals is always too large, so random errors alone never raise the quotient enough.
TEST(WholeNumbers, AnElementNearABoundaryMayFallOnEitherSide) {
  constexpr Index size = 512;
  const auto halves = [&](Dtype dtype, double even, double odd) {
    Tensor tensor({dtype, {size}});
    for (Index i = 0; i < size; ++i) tensor.set(i, i % 2 == 0 ? even : odd);
    return tensor;
  };
  // In float16, the quotient 67.47 comes out as 67.5, and that rounds to 68.
  const Case test =
      case_of({halves(Dtype::float16, 1, 0.53125), Tensor({Dtype::float16, {1}}, {127})},
              {{"amax"}, {"div", {2, 1}}, {"div", {0, 3}}, {"round", {4}}, {"to", {5}, {{"dtype", "int32"}}}});
  for (const double work_limit : {1e7, 0.0}) {
    EXPECT_EQ(verdict_on(test, Check::value, {.tensors = {halves(Dtype::int32, 127, 68)}}, work_limit).grade,
              Grade::ok);
    EXPECT_EQ(verdict_on(test, Check::value, {.tensors = {halves(Dtype::int32, 127, 60)}}, work_limit).grade,
              Grade::wrong);
  }
}

TEST(WholeNumbers, AnIntegerFromAFloatThatOverflowsIsUndecided) {
  const Case test = case_of({Tensor({Dtype::float16, {2}}, {300, 3})}, {{"square"}, {"to", {1}, {{"dtype", "int32"}}}});
  const auto verdict_with = [&](double second) {
    return verdict_on(test, Check::value, {.tensors = {Tensor({Dtype::int32, {2}}, {-0x1p31, second})}});
  };
  EXPECT_FALSE(fails(verdict_with(9).grade));
  EXPECT_EQ(verdict_with(90).grade, Grade::wrong);
}

TEST(WholeNumbers, ArithmeticOnIntegersIsExactThroughFloats) {
  const auto number = [](Index i) { return static_cast<double>(3 * i + 1); };
  const Tensor x = filled_with(Dtype::int32, number);
  for (const std::string dtype : {"float32", "float64"}) {
    const TestStep widen{"to", {0}, {{"dtype", dtype}}};
    expect_exact(case_of({x}, {widen, {"to", {1}, {{"dtype", "int64"}}}}), number);
    expect_exact(case_of({x}, {widen, {"mul", {1, 1}}, {"floor", {2}}, {"to", {3}, {{"dtype", "int32"}}}}),
                 [&](Index i) { return number(i) * number(i); });
    expect_exact(case_of({x}, {widen, {"cumsum", {1}, {{"dim", 0}}}, {"to", {2}, {{"dtype", "int64"}}}}),
                 [&](Index i) { return static_cast<double>(i + 1) * (number(0) + number(i)) / 2; });
  }
}

TEST(WholeNumbers, AZeroPointIsAddedExactlyEvenInBfloat16) {
  const auto level = [](Index i) { return static_cast<double>(i - 6); };
  const Tensor x = filled_with(Dtype::int8, level);
  expect_exact(case_of({x, Tensor({Dtype::uint8, {1}}, {128})}, {{"to", {0}, {{"dtype", "bfloat16"}}},
                                                                 {"to", {1}, {{"dtype", "bfloat16"}}},
                                                                 {"add", {2, 3}},
                                                                 {"abs", {4}},
                                                                 {"to", {5}, {{"dtype", "uint8"}}}}),
               [&](Index i) { return level(i) + 128; });
}

TEST(WholeNumbers, TheBoundOfAClampIsExact) {
  const auto number = [](Index i) { return static_cast<double>(i) * 9.37 - 50; };
  const Tensor x = filled_with(Dtype::float32, number);
  expect_exact(case_of({x}, {{"square"}, {"clamp", {1}, {{"max", 126}}}, {"to", {2}, {{"dtype", "int8"}}}}),
               [&](Index i) { return std::trunc(std::min(number(i) * number(i), 126.0)); });
}

TEST(WholeNumbers, AtTheEndOfItsDtypeAResultMayOnlyWrap) {
  const Case edge = case_of({f32({128 - 0x1p-17, 3.5}), f32({1})}, {{"mul", {0, 1}}, {"to", {2}, {{"dtype", "int8"}}}});
  const auto grade_of = [&](double first) {
    return verdict_on(edge, Check::value, {.tensors = {Tensor({Dtype::int8, {2}}, {first, 3})}}).grade;
  };
  EXPECT_FALSE(fails(grade_of(-128)));
  EXPECT_EQ(grade_of(0), Grade::wrong);
}

// Both elements lie just under a boundary, and a library may carry only one of them across.
TEST(WholeNumbers, TwoJumpsNeedNotCancel) {
  const Case test = case_of({f32({3 - 0x1p-22}), f32({5 - 0x1p-21}), f32({1})}, {{"mul", {0, 2}},
                                                                                 {"mul", {1, 2}},
                                                                                 {"floor", {3}},
                                                                                 {"floor", {4}},
                                                                                 {"sub", {6, 5}},
                                                                                 {"to", {7}, {{"dtype", "int32"}}}});
  for (const double got : {1, 2, 3})
    EXPECT_FALSE(fails(verdict_on(test, Check::value, {.tensors = {Tensor({Dtype::int32, {1}}, {got})}}).grade));
}

// The scale comes from a difference that cancels, so its random errors move both quotients by many levels at once.
TEST(WholeNumbers, ASharedErrorHidesNoBoundary) {
  Random random(2, "offsets");
  for (int trial = 0; trial < 40; ++trial) {
    const double level = std::round(random.uniform(3000, 4000)) + 0.5 - 0x1p-12;
    const Case test =
        case_of({f32({level}), f32({level - 1}), f32({1025}), f32({1024})}, {{"sub", {2, 3}},
                                                                             {"div", {0, 4}},
                                                                             {"div", {1, 4}},
                                                                             {"round", {5}},
                                                                             {"round", {6}},
                                                                             {"sub", {7, 8}},
                                                                             {"to", {9}, {{"dtype", "int32"}}}});
    EXPECT_FALSE(fails(verdict_on(test, Check::value, {.tensors = {Tensor({Dtype::int32, {1}}, {2})}}).grade)) << level;
  }
}

TEST(WholeNumbers, ALongProductIsExactWhileItsPartialSumsFit) {
  constexpr Index terms = 512;
  const Case test =
      case_of({Tensor({Dtype::int8, {terms}}, std::vector<double>(terms, 101))},
              {{"to", {0}, {{"dtype", "float32"}}}, {"matmul", {1, 1}}, {"to", {2}, {{"dtype", "int32"}}}});
  for (const double error : {0, 1}) {
    const Tensor got({Dtype::int32, {}}, {terms * 101 * 101 + error});
    EXPECT_EQ(verdict_on(test, Check::value, {.tensors = {got}}).grade, error == 0 ? Grade::ok : Grade::wrong);
  }
}

TEST(WholeNumbers, ADtypeThatCannotHoldThemMayStillRound) {
  const Tensor x = filled_with(Dtype::int32, [](Index i) { return static_cast<double>(1001 + 2 * i); });
  const Case product =
      case_of({x}, {{"to", {0}, {{"dtype", "bfloat16"}}}, {"square", {1}}, {"to", {2}, {{"dtype", "int32"}}}});
  const auto rounded = [&](Index i) {
    return round_to(Dtype::bfloat16, std::pow(round_to(Dtype::bfloat16, x.at(i).real()), 2));
  };
  EXPECT_EQ(verdict_on(product, Check::value, {.tensors = {filled_with(Dtype::int32, rounded)}}).grade, Grade::ok);
}

}  // namespace
}  // namespace assay
