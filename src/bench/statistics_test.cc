#include "bench/statistics.h"

#include <gtest/gtest.h>

#include <cmath>

#include "tensor/random.h"

namespace assay {
namespace {

struct Pair {
  Times subject;
  Times baseline;
};

// Each process has a bias of its own, each round a load that both sides share, and a few samples are interrupted.
Pair simulate(double ratio, int restarts, double process_bias, Random& random) {
  Pair pair{Times(restarts), Times(restarts)};
  const auto jitter = [&] { return std::exp(0.01 * random.normal()) * (random.below(20) == 0 ? 5 : 1); };
  for (int restart = 0; restart < restarts; ++restart) {
    const double subject = ratio * std::exp(process_bias * random.normal());
    const double baseline = std::exp(process_bias * random.normal());
    for (int round = 0; round < 12; ++round) {
      const double load = random.uniform(1, 3);
      pair.subject[restart].push_back(subject * load * jitter());
      pair.baseline[restart].push_back(baseline * load * jitter());
    }
  }
  return pair;
}

TEST(Statistics, MedianTakesTheMiddle) {
  EXPECT_EQ(median({7}), 7);
  EXPECT_EQ(median({9, 1, 4}), 4);
  EXPECT_EQ(median({9, 1, 4, 2}), 3);
}

TEST(Statistics, MeanIntervalMatchesStudentsTable) {
  const Interval three = mean_interval({1, 2, 3});
  EXPECT_DOUBLE_EQ(three.estimate, 2);
  EXPECT_NEAR(three.high, 2 + 4.302653 / std::sqrt(3), 1e-6);
  EXPECT_NEAR(mean_interval({1, 2, 3, 4, 5}).low, 3 - 2.776445 * std::sqrt(0.5), 1e-6);
}

TEST(Statistics, RatiosArePairedRoundByRound) {
  // The medians of the two sides are equal, and two pairs of three have the ratio 2.
  const Interval ratio = ratio_interval(Times(3, {2, 4, 1}), Times(3, {1, 2, 4}));
  EXPECT_DOUBLE_EQ(ratio.estimate, 2);
  EXPECT_DOUBLE_EQ(ratio.low, 2);
}

TEST(Statistics, TheIntervalCoversTheTrueRatio95TimesIn100) {
  constexpr int trials = 2000;
  Random random(1);
  for (const int restarts : {3, 5}) {
    int covered = 0;
    for (int trial = 0; trial < trials; ++trial) {
      const double truth = std::exp(random.uniform(-2, 2));
      const Pair pair = simulate(truth, restarts, 0.06, random);
      const Interval ratio = ratio_interval(pair.subject, pair.baseline);
      covered += static_cast<int>(ratio.low <= truth && truth <= ratio.high);
    }
    EXPECT_NEAR(covered, 0.95 * trials, 0.015 * trials) << restarts << " restarts";
  }
}

TEST(Statistics, EqualSubjectsShowNoGapAndATenthIsSeen) {
  Random random(2);
  int false_gaps = 0;
  int seen = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const Pair equal = simulate(1, 5, 0.015, random);
    false_gaps += static_cast<int>(speed_of(ratio_interval(equal.subject, equal.baseline)) <= Speed::slower);
    const Pair slow = simulate(1.1, 5, 0.015, random);
    seen += static_cast<int>(speed_of(ratio_interval(slow.subject, slow.baseline)) == Speed::slower);
  }
  EXPECT_EQ(false_gaps, 0);
  EXPECT_GE(seen, 195);
}

TEST(Statistics, SwappingTheSidesInvertsTheRatioAndTheVerdict) {
  Random random(3);
  for (int trial = 0; trial < 300; ++trial) {
    const Pair pair = simulate(random.uniform(0.9, 1.1), 5, 0.015, random);
    const Interval forward = ratio_interval(pair.subject, pair.baseline);
    const Interval backward = ratio_interval(pair.baseline, pair.subject);
    ASSERT_NEAR(forward.estimate * backward.estimate, 1, 1e-12);
    ASSERT_NEAR(forward.low * backward.high, 1, 1e-12);
    ASSERT_EQ(speed_of(forward) == Speed::slower, speed_of(backward) == Speed::faster);
    ASSERT_EQ(speed_of(forward) == Speed::on_par, speed_of(backward) == Speed::on_par);
  }
}

TEST(Statistics, VerdictBoundaries) {
  EXPECT_EQ(speed_of({1.051, 1.001, 1.2}), Speed::slower);
  EXPECT_EQ(speed_of({1.05, 1.001, 1.2}), Speed::inconclusive);
  EXPECT_EQ(speed_of({3, 1, 9}), Speed::inconclusive);
  EXPECT_EQ(speed_of({0.952, 0.8, 0.999}), Speed::faster);
  EXPECT_EQ(speed_of({0.953, 0.8, 0.999}), Speed::inconclusive);
  EXPECT_EQ(speed_of({0.3, 0.1, 1}), Speed::inconclusive);
  EXPECT_EQ(speed_of({1, 1 / 1.05, 1.05}), Speed::on_par);
  EXPECT_EQ(speed_of({1.04, 1.03, 1.05}), Speed::on_par);
  EXPECT_EQ(speed_of({1, 0.96, 1.051}), Speed::inconclusive);
  EXPECT_EQ(speed_of({1, 0.952, 1.04}), Speed::inconclusive);
}

}  // namespace
}  // namespace assay
