#include "bench/demand.h"

#include <gtest/gtest.h>

#include "program/builder.h"
#include "tensor/random.h"

namespace assay {
namespace {

Demand demand_of_op(const char* op, const std::vector<TensorType>& operands, const Attrs& attrs = {}) {
  Program program;
  Builder builder(program, operands);
  builder.finish({builder.apply(op, {0, 1}, attrs)});
  return demand_of(program);
}

TEST(Demand, AProductCostsTheSameHoweverItIsWritten) {
  Random random(0);
  for (int trial = 0; trial < 20; ++trial) {
    const Index m = 1 + random.below(9);
    const Index k = 1 + random.below(9);
    const Index n = 1 + random.below(9);
    const std::vector<TensorType> operands{{Dtype::float64, {m, k}}, {Dtype::float64, {k, n}}};
    for (const Demand demand :
         {demand_of_op("matmul", operands), demand_of_op("einsum", operands, {{"equation", "ij,jk->ki"}})}) {
      EXPECT_EQ(demand.flops, 2 * m * k * n);
      EXPECT_EQ(demand.bytes, 8 * (m * k + k * n + m * n));
    }
  }
}

TEST(Demand, ASumThatCanComeFirstIsNoProduct) {
  const TensorType square{Dtype::float64, {10, 10}};
  EXPECT_EQ(demand_of_op("einsum", {square, square}, {{"equation", "ij,jk->"}}).flops, 20);
}

TEST(Demand, CountsNoWorkThatALibraryMayLeaveOut) {
  const auto demand_with = [](const auto& body) {
    Program program;
    Builder builder(program, {{Dtype::float64, {10, 10}}});
    builder.finish({body(builder)});
    return demand_of(program);
  };
  const auto permuted = [](Builder& builder) { return builder.apply("permute", {0}, {{"dims", Indices{1, 0}}}); };
  EXPECT_EQ(demand_with([&](Builder& builder) { return builder.apply("matmul", {permuted(builder), 0}); }).flops, 1000);
  EXPECT_EQ(demand_with(permuted).bytes, 1600);
  EXPECT_EQ(
      demand_with([](Builder& builder) { return builder.apply("reshape", {0}, {{"shape", Indices{100}}}); }).bytes, 0);
  EXPECT_EQ(demand_with([](Builder& builder) { return builder.apply("einsum", {0}, {{"equation", "ii->"}}); }).bytes,
            8);
}

TEST(Demand, ALoopRepeatsOnlyWhatChanges) {
  const TensorType square{Dtype::float64, {10, 10}};
  Program program;
  Builder body(program, {square, square});
  const Index function = body.finish({body.apply("matmul", {body.apply("matmul", {1, 1}), 0})});
  Builder entry(program, {square, square});
  entry.finish(entry.add("loop", {0, 1}, {{"function", function}, {"count", 7}}));
  EXPECT_EQ(demand_of(program).flops, 7 * 2000);
}

}  // namespace
}  // namespace assay
