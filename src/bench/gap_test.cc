#include "bench/gap.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <functional>

#include "bench/motif.h"

namespace assay {
namespace {

using Law = std::function<double(double)>;

Series noisy_series(const std::string& label, double seconds, Random& random) {
  Series series{.subject = label, .verification = Verdict{.grade = Grade::ok}};
  for (int restart = 0; restart < fewest_restarts; ++restart) {
    const double own = seconds * random.uniform(0.9, 1.1);
    series.restarts.push_back({.prepare_seconds = own, .seconds = {own, own}});
  }
  return series;
}

// The work goes as n to that power.
std::vector<Measurement> ladder_of(const Law& subject, const Law& baseline, double power, Random& random) {
  std::vector<Measurement> measurements;
  for (const double n : {4, 8, 16, 32}) {
    measurements.push_back({.workload = fmt::format("w/d2_n{}", n),
                            .content = std::to_string(n),
                            .series = {noisy_series("a", subject(n), random), noisy_series("b", baseline(n), random)},
                            .demand = {.steps = 1, .elements = std::pow(n, power)}});
  }
  return measurements;
}

TEST(Growth, OverheadsAndConstantFactorsAreNoGap) {
  Random random(0);
  for (int trial = 0; trial < 300; ++trial) {
    const auto power = static_cast<double>(1 + random.below(3));
    const auto drawn = [&]() -> Law {
      return [=, overhead = std::pow(10, random.uniform(-7, -3)),
              rate = std::pow(10, random.uniform(-9, -6))](double n) { return overhead + rate * std::pow(n, power); };
    };
    const Law subject = drawn();
    EXPECT_TRUE(unusual_gaps_in(ladder_of(subject, drawn(), power, random)).empty()) << trial;
  }
}

TEST(Growth, OnePowerMoreIsAGapOfThatSideAlone) {
  Random random(0);
  const auto gaps =
      unusual_gaps_in(ladder_of([](double n) { return 1e-6 * n; }, [](double n) { return 1e-6 * n * n; }, 1, random));
  ASSERT_EQ(gaps.size(), 1);
  EXPECT_EQ(gaps[0].slower, "b");
  EXPECT_EQ(gaps[0].topic, "w/d2_n*");
  EXPECT_NEAR(gaps[0].ratio.estimate, 8, 1.5);
  EXPECT_NEAR(gaps[0].laws[0].value_or(GrowthLaw()).rate, 2, 0.2);
}

TEST(Growth, ATimeOutCountsAsTheTopRungAndIsNeverShownGone) {
  Random random(0);
  const Law linear = [](double n) { return 1e-6 * std::pow(n, 1.0); };
  std::vector<Measurement> ladder = ladder_of([](double n) { return 1e-6 * std::pow(n, 1.5); }, linear, 1, random);
  ladder.back().series[0] = {.subject = "a", .status = Answer::crashed, .overrun = Overrun{Cost::time, 1}};
  const std::vector<Gap> gaps = unusual_gaps_in(ladder);
  ASSERT_EQ(gaps.size(), 2);
  EXPECT_TRUE(gaps[0].is_lower_bound && gaps[1].is_lower_bound && gaps[1].is_growth());
  ladder.back().series[0].overrun.reset();
  for (const Gap& gap : gaps_in(ladder)) EXPECT_FALSE(gap.is_growth() && gap.slower == "a" && gap.is_shown.has_value());
}

TEST(Motif, EachDrawnOneGrowsAndShrinks) {
  Random random(0);
  const std::vector<const Op*> pool = motif_ops();
  for (int trial = 0; trial < 50; ++trial) {
    const Motif motif = draw_motif(pool, random);
    const auto work = [&](const Motif& each, Index n) {
      return demand_of(each.grown_to(n, 0).value().test.program).elements;
    };
    EXPECT_GT(work(motif, 16), 1.5 * work(motif, 8));
    if (const auto smaller = motif.without(random.below(std::ssize(motif.steps)))) {
      EXPECT_LT(work(*smaller, 8), work(motif, 8));
    }
  }
}

}  // namespace
}  // namespace assay
