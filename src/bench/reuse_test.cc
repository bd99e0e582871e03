#include "bench/reuse.h"

#include <gmock/gmock.h>

#include <set>

#include "tensor/random.h"

namespace assay {
namespace {

std::string reuse_at(double first, double repeated) {
  return reuse_of_results([&](double, int calls) { return first + (calls - 1) * repeated; });
}

TEST(Reuse, OnlyAFirstCallThatIsMuchSlowerShowsIt) {
  EXPECT_THAT(reuse_at(1e-3, 2e-4), testing::HasSubstr("takes 1 ms"));
  EXPECT_EQ(reuse_at(1e-3, 5e-4), "");
  EXPECT_EQ(reuse_at(2e-6, 2e-7), "");
  EXPECT_EQ(reuse_of_results([](double, int) { return std::nullopt; }), "");
}

TEST(Reuse, NoInputsComeTwice) {
  std::set<double> factors;
  const auto time = [&](double factor, int) {
    EXPECT_TRUE(factors.insert(factor).second);
    return 1.0;
  };
  EXPECT_NE(reuse_of_results(time), "");
  EXPECT_LT(*factors.rbegin(), 1);
}

TEST(Reuse, PausesOfTheMachineAccuseNobody) {
  Random random(1, "pauses");
  const auto time = [&](double, int calls) { return calls * 1e-3 + (random.chance(0.25) ? 0.02 : 0); };
  for (int kernel = 0; kernel < 200; ++kernel) EXPECT_EQ(reuse_of_results(time), "");
}

}  // namespace
}  // namespace assay
