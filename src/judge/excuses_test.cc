#include "judge/excuses.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "judge/test_cases.h"

namespace assay {
namespace {

using Elements = std::vector<std::complex<double>>;

constexpr double nan = not_a_number;
constexpr double inf = infinity;

// A case with an answer that the excuse covers, and one that is off in a way or at a place that it does not.
struct ExcuseExample {
  Reason reason;
  Case test;
  Check check;
  Elements covered;
  Elements uncovered;
  std::vector<Declaration> declarations;
};

Tensor complex_numbers(const Elements& elements) {
  Tensor tensor({Dtype::complex64, {std::ssize(elements)}});
  for (Index i = 0; i < tensor.size(); ++i) tensor.set(i, elements[i]);
  return tensor;
}

std::vector<ExcuseExample> value_trials() {
  const Attrs last{{"dim", 1}};
  const Tensor one_singular = f64({2, 0, 0, 4, 1, 2, 2, 4}, {2, 2, 2});
  const Tensor nearly_singular = f32({2, 0, 0, 4, 1, 1, 1, 1 + 0x1p-23}, {2, 2, 2});
  const Case ratio = case_of({f64({0.1, 0.2, -0.3, 1, 2, 3}, {2, 3})}, {{"sum", {0}, last}, {"div", {1, 1}}});
  const Case product = case_of({Tensor({Dtype::int32, {2}}, {100000, 3})}, {{"square"}});
  const Case mean_product = case_of({f32({2e38, 1, 1, 1}, {2, 2}), f32({1e-3}), f32({4})},
                                    {{"mul", {0, 1}}, {"mul", {3, 2}}, {"sum", {4}, last}});
  return {
      {Reason::true_overflow, case_of({f32({89})}, {{"exp"}}), Check::value, {inf}, {1}},
      {Reason::neither_finite, case_of({f32({-1, 4})}, {{"sqrt"}}), Check::value, {inf, 2}, {0, 2}},
      {Reason::declared,
       case_of({f64({-0.0, 0})}, {{"angle"}}),
       Check::value,
       {3.14, 0},
       {3.14, 3.14},
       {{"angle", Declaration::signed_zero, "its manual"}}},
      {Reason::declared,
       case_of({f64({1, 2, 1, 1, 0, 0}, {3, 2, 1}), f64({1, 2, 3, 3, 1, 1}, {3, 2, 1})}, {{"lstsq", {0, 1}}}),
       Check::value,
       {1, 3, 7},
       {1, 7, 0},
       {{"lstsq", Declaration::full_column_rank, "its manual"}}},
      {Reason::declared,
       case_of({f32({nan, 1})}, {{"relu"}}),
       Check::value,
       {0, 1},
       {0, 0},
       {{"relu", Declaration::drops_nan, "its manual"}}},
      {Reason::lost_member,
       case_of({one_singular}, {{"inv"}}),
       Check::value,
       {0.5, 0, 0, 0.25, 7, 7, 7, 7},
       {nan, nan, nan, nan, 7, 7, 7, 7}},
      {Reason::indeterminate, case_of({f32({-inf, nan})}, {{"silu"}}), Check::value, {0, nan}, {0, 0}},
      {Reason::unused_nan, case_of({f32({nan, nan}), f32({0, 1})}, {{"mul", {0, 1}}}), Check::value, {0, nan}, {0, 0}},
      {Reason::flushed_input, case_of({f32({1e-40})}, {{"log"}}), Check::value, {-inf}, {5}},
      {Reason::singular,
       case_of({nearly_singular}, {{"inv"}}),
       Check::value,
       {0.5, 0, 0, 0.25, inf, inf, inf, inf},
       {inf, 0, 0, 0.25, inf, inf, inf, inf}},
      {Reason::exact_zero, ratio, Check::value, {nan, 1}, {nan, nan}},
      {Reason::exact_zero,
       case_of({f32({-2.5, -1.5, 6.5, 2.5}, {2, 2})}, {{"fft", {0}, last}, {"sqrt", {1}}}),
       Check::value,
       {{0, -2}, {0, -1}, 3, 2},
       {{0, -2}, {0, -1}, 3, -2}},
      {Reason::integer_overflow, product, Check::value, {1410065408, 9}, {1410065408, 8}},
      {Reason::range,
       case_of({f32({3e30, 4e30, 3, 4}, {2, 2})}, {{"vector_norm", {0}, last}}),
       Check::value,
       {inf, 5},
       {inf, inf}},
      {Reason::fused_overflow, mean_product, Check::value, {inf, 8e-3}, {inf, inf}},
  };
}

std::vector<ExcuseExample> derivative_trials() {
  const Case identity = case_of({f64({0, 1})}, {{"relu"}, {"neg"}, {"relu", {2}}, {"sub", {1, 3}}});
  const Case values = case_of({f64({3, 0, 0, 1, 2, 0, 0, 0}, {2, 2, 2})}, {{"svdvals"}});
  const Case scaled = case_of({f32({1, 2}), f32({3e38, 1, 3e38, 1, -3e38, 1}, {3, 2})}, {{"mul", {0, 1}}});
  return {
      {Reason::kinked_member, values, Check::vjp, {1, 0, 0, 1, 1, 0, 0, nan}, {nan, 0, 0, 1, 1, 0, 0, nan}},
      {Reason::infinite_input, case_of({f64({0, -inf})}, {{"exp"}}), Check::vjp, {1, nan}, {nan, 0}},
      {Reason::infinite_input, case_of({f64({0, -inf})}, {{"add", {0, 0}}}), Check::vjp, {2, 0}, {2, 7}},
      {Reason::subnormal_input, case_of({f32({1e-40, 1})}, {{"relu"}}), Check::vjp, {0, 1}, {0, 0}},
      {Reason::backward_overflow, scaled, Check::vjp, {inf, 3, 1, 2, 1, 2, 1, 2}, {inf, inf, 1, 2, 1, 2, 1, 2}},
      {Reason::backward_overflow, case_of({f32({1e25, 0})}, {{"asinh"}}), Check::vjp, {0, 1}, {1, 1}},
      {Reason::backward_overflow, case_of({f32({1e-30, 1})}, {{"log"}, {"exp", {1}}}), Check::vjp, {inf, 1}, {1, inf}},
      {Reason::chain_rule, identity, Check::vjp, {0, 1}, {0, 0}},
      {Reason::chain_rule, identity, Check::jvp, {0, 1}, {nan, 1}},
      {Reason::chain_rule,
       case_of({f64({0, 2})}, {{"square"}, {"square", {1}}, {"sqrt", {2}}}),
       Check::vjp,
       {nan, 4},
       {0, nan}},
      {Reason::declared,
       case_of({complex_numbers({{0, 1}}), complex_numbers({{0, 1}})}, {{"sgn"}, {"cat", {2, 1}}}),
       Check::vjp,
       {0, 1},
       {0, nan},
       {{"sin", Declaration::zero_derivative, ""}, {"sgn", Declaration::zero_derivative, "its manual"}}},
  };
}

std::vector<ExcuseExample> examples() {
  std::vector<ExcuseExample> all = value_trials();
  std::ranges::move(derivative_trials(), std::back_inserter(all));
  return all;
}

Verdict graded(const ExcuseExample& example, const Elements& elements) {
  return verdict_on(
      example.test, example.check,
      {.tensors = tensors_of(example.test, example.check, elements), .declarations = example.declarations});
}

TEST(Excuses, EachHasAnExample) {
  const std::vector<ExcuseExample> all = examples();
  for (const Excuse& excuse : excuse_table())
    EXPECT_GT(std::ranges::count(all, excuse.reason, &ExcuseExample::reason), 0) << name_of(excuse.reason);
}

TEST(Excuses, AZeroThatTheCaseGaveKeepsItsSideOfACut) {
  const Case test = case_of({complex_numbers({-4, -1})}, {{"flip", {0}, {{"dims", Indices{0}}}}, {"sqrt", {1}}});
  EXPECT_EQ(graded({Reason::none, test, Check::value}, {{0, -1}, {0, -2}}).grade, Grade::wrong);
}

TEST(Excuses, ALaterOpMayReadEitherBranchOfALogarithmOnlyFarFromTheRealAxis) {
  const auto of_next_branch = [](double angle) {
    const Case test = case_of({complex_numbers({{0, angle}})}, {{"logaddexp", {0, 0}}, {"square", {1}}});
    const std::complex<double> other(std::numbers::ln2, angle - 2 * std::numbers::pi);
    return graded({Reason::none, test, Check::value}, {other * other}).grade;
  };
  EXPECT_EQ(of_next_branch(4), Grade::undecided);
  EXPECT_EQ(of_next_branch(1), Grade::wrong);
}

TEST(Excuses, EachFires) {
  for (const ExcuseExample& example : examples()) {
    const Verdict verdict = graded(example, example.covered);
    EXPECT_FALSE(fails(verdict.grade, true)) << name_of(example.reason) << ": " << describe(verdict);
    EXPECT_EQ(name_of(verdict.reason), name_of(example.reason)) << describe(verdict);
  }
}

TEST(Excuses, NoneCoversMoreThanItsCause) {
  for (const ExcuseExample& example : examples()) {
    const Verdict verdict = graded(example, example.uncovered);
    EXPECT_TRUE(fails(verdict.grade)) << name_of(example.reason) << ": " << describe(verdict);
  }
}

TEST(Excuses, ADeclarationIsNamedWithItsSourceAndHoldsOnlyForItsSubject) {
  const Case test = case_of({f64({-0.0})}, {{"angle"}});
  Answer answer{.tensors = {f64({std::numbers::pi})}};
  EXPECT_EQ(verdict_on(test, Check::value, answer).grade, Grade::wrong);
  answer.declarations = {{"angle", Declaration::signed_zero, "its manual"}};
  EXPECT_EQ(verdict_on(test, Check::value, answer).detail, "its manual");
}

TEST(Excuses, ACutOffExcusesNoFirstDerivative) {
  const Case test = case_of({f64({2, 0, 0, 0}, {2, 2})}, {{"pinv"}});
  const auto grade = [&](double first) {
    return verdict_on(test, Check::vjp, {.tensors = {f64({first, 0.25, 0.25, 0}, {2, 2})}}).grade;
  };
  EXPECT_EQ(grade(-0.25), Grade::ok);
  EXPECT_EQ(grade(-0.26), Grade::wrong);
}

TEST(Excuses, AComplexNumberIsInRangeIfBothItsPartsAre) {
  const Case test = case_of({complex_numbers({{88.875, 0.75}})}, {{"exp"}});
  EXPECT_EQ(verdict_on(test, Check::value, {.tensors = {complex_numbers({{inf, inf}})}}).grade, Grade::nonfinite);
}

}  // namespace
}  // namespace assay
