#include "fuzz/generator.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "fuzz/kernel_target.h"
#include "program/op_case.h"
#include "reference/evaluate.h"

namespace assay {
namespace {

Target target_of(std::vector<const Op*> ops) {
  return {.ops = std::move(ops), .dtypes = floating_dtypes(), .checks = {all_checks.begin(), all_checks.end()}};
}

TEST(Generator, DrawsSoundCasesOfEveryOp) {
  for (const Op* op : ops_named({})) {
    const Target target = target_of({op});
    std::size_t count = 0;
    for (Index number = 0; number < 30; ++number) {
      for (const Drawn& drawn : draw_cases(target, {}, 4, number)) {
        ++count;
        ASSERT_EQ(types_of(drawn.test.inputs), drawn.test.program.entry().parameter_types()) << op->name;
        validate_indices(drawn.test.program, drawn.test.inputs);
      }
    }
    EXPECT_GE(count, 30) << op->name;
  }
}

TEST(Generator, ReachesTheSizesThatFaultsNeed) {
  Target target = target_of({&op_named("sum")});
  target.dtypes = {Dtype::float16};
  std::set<Index> sizes;
  for (Index number = 0; number < 600; ++number) {
    for (const Drawn& drawn : draw_cases(target, {}, 0, number))
      sizes.insert(drawn.test.inputs[0].shape().begin(), drawn.test.inputs[0].shape().end());
  }
  for (const Index size : {0, 1, 2, 3, 7, 15, 16, 17, 63, 64, 65, 1023, 1025})
    EXPECT_TRUE(sizes.contains(size)) << size;
  EXPECT_GT(*sizes.rbegin(), 65504);
}

TEST(Generator, GivesEachAxisOfAKernelManyTilesWithinEightCases) {
  const Target target{
      .kernel = kernel_form({.like = "matmul"}, 2), .dtypes = {Dtype::float32}, .checks = {Check::value}};
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Shape longest(3);
    for (Index number = 0; number < 8; ++number) {
      const std::vector<Tensor> inputs = draw_cases(target, {}, seed, number).at(0).test.inputs;
      const Shape axes{inputs[0].shape()[0], inputs[0].shape()[1], inputs[1].shape()[1]};
      std::ranges::transform(longest, axes, longest.begin(), std::ranges::max);
    }
    EXPECT_GT(std::ranges::min(longest), 62) << seed;
  }
}

}  // namespace
}  // namespace assay
