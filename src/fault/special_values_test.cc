#include "fault/special_values.h"

#include <gtest/gtest.h>

#include "fuzz/form.h"
#include "ops/domain.h"
#include "ops/restatements.h"
#include "program/expansion.h"
#include "program/op_case.h"
#include "wide/real.h"

namespace assay {
namespace {

Case ordinary_case(const Op& op, const Example& example, Dtype dtype, Random& random) {
  const TensorType type{dtype, example.shapes.at(0)};
  return op_case(op, example.attrs, {ordinary_tensor(type, domain_of(op, 0, example.attrs), random)});
}

TEST(SpecialValues, WhatIsDrawnHasTheKindAndOrdinaryValuesLackIt) {
  const std::vector<std::pair<const char*, Condition>> rows{
      {"sin", {Values::nan}},   {"sin", {Values::infinite, -infinity}}, {"sin", {Values::point, 0}},
      {"amax", {Values::ties}}, {"svdvals", {Values::singular, 2}},     {"svdvals", {Values::equal_spectrum}}};
  Random random(0);
  for (const auto& [name, condition] : rows) {
    for (int trial = 0; trial < 20; ++trial) {
      Case test = ordinary_case(op_named(name), {{{4, 4}}}, Dtype::float64, random);
      EXPECT_FALSE(has_values(condition, test, {0})) << name_of(condition.values);
      EXPECT_TRUE(give_values(test, {0}, condition, {}, random)) << name_of(condition.values);
    }
  }
  Case test = ordinary_case(op_named("sin"), {{{9}}}, Dtype::float64, random);
  EXPECT_TRUE(give_values(test, {0}, {Values::negative}, {}, random));
  EXPECT_FALSE(has_values({Values::positive}, test, {0}));
}

TEST(SpecialValues, FreshMatricesKeepACloseSpectrum) {
  const Op& op = op_named("eigvalsh");
  const Case example = op_case(op, {}, {Tensor({Dtype::float64, {3, 3}}, {1, 0, 0, 0, 1 + 1e-9, 0, 0, 0, 3})});
  Random random(0);
  Case test = ordinary_case(op, {{{3, 3}}}, Dtype::float64, random);
  ASSERT_TRUE(give_values(test, {0}, {Values::close_spectrum}, example, random));
  EXPECT_GT(std::abs(test.inputs[0].at(1)), 1e-3);
  const Tensor spectrum = outputs_of(test.program, test.inputs)[0];
  EXPECT_NEAR((spectrum.at(1) - spectrum.at(0)).real(), 1e-9, 1e-13);
  EXPECT_TRUE(has_values({Values::close_spectrum}, test, {0}));
}

TEST(SpecialValues, WithoutJitterFreshMatricesKeepTheirEntriesAndTheirSpectrum) {
  const Op& op = op_named("svdvals");
  Random random(0);
  for (const Shape& shape : {Shape{4, 4}, Shape{2, 3, 5}}) {
    const Case example = ordinary_case(op, {{shape}}, Dtype::complex128, random);
    Case test = example;
    ASSERT_TRUE(give_values(test, {0}, {.values = Values::close_spectrum, .jitter = 0}, example, random));
    EXPECT_NE(content_hash(test), content_hash(example));
    EXPECT_EQ(largest_magnitude(test.inputs[0]), largest_magnitude(example.inputs[0]));
    const Tensor got = outputs_of(test.program, test.inputs)[0];
    const Tensor right = outputs_of(test.program, example.inputs)[0];
    for (Index i = 0; i < right.size(); ++i) EXPECT_NEAR(got.at(i).real(), right.at(i).real(), 1e-14);
  }
}

TEST(SpecialValues, AReachLeadsFromOrdinaryValuesToTheExtreme) {
  Random random(0);
  for (const char* name : {"sin", "det"}) {
    const Case example = op_case(op_named(name), {}, {Tensor({Dtype::float64, {2, 2}}, {1e12, 0.6, -0.7, 1e12})});
    const Case nearer = at_reach(example, Values::large, {0}, reach_of(1e6, 1e12));
    EXPECT_NEAR(std::log2(largest_magnitude(nearer.inputs[0]) / 1e6), 0, 0.5) << name;
    Case test = ordinary_case(op_named(name), {{{3, 3}}}, Dtype::float64, random);
    ASSERT_TRUE(give_values(test, {0}, {Values::large, 1e5}, nearer, random));
    EXPECT_TRUE(has_values({Values::large, 1e5}, test, {0})) << name;
    EXPECT_FALSE(has_values({Values::large, 1e7}, test, {0})) << name;
  }
}

TEST(Restatements, EachGivesTheValuesOfItsOp) {
  Random random(0);
  int compared = 0;
  for (const Op& op : op_table()) {
    const Op* restated = restating(op);
    for (const Example& example : restated != nullptr && restated != &op ? op.examples : std::vector<Example>()) {
      const Dtype dtype = accepts(op, Dtype::complex128) && !op.has_free_branch ? Dtype::complex128 : Dtype::float64;
      const Case test = ordinary_case(op, example, dtype, random);
      Program program = test.program;
      program.functions.back().nodes.back().op = restated;
      const auto right = outputs_of(test.program, test.inputs);
      const auto got = outputs_of(expanded(program, [&](const Op& each) { return &each == restated; }), test.inputs);
      ASSERT_EQ(types_of(got), types_of(right)) << op.name;
      for (std::size_t k = 0; k < right.size(); ++k) {
        for (Index i = 0; i < right[k].size(); ++i, ++compared)
          EXPECT_LE(std::abs(got[k].at(i) - right[k].at(i)), 1e-12 * largest_magnitude(right[k])) << op.name;
      }
    }
  }
  EXPECT_GT(compared, 100);
}

}  // namespace
}  // namespace assay
