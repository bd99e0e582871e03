#include "bench/card_limits.h"

#include <gtest/gtest.h>

#include <cmath>

namespace assay {
namespace {

// The expected rates are those of NVIDIA's data sheets.
TEST(CardLimits, MatchTheDataSheets) {
  const Card a100{.capability = 80, .multiprocessors = 108, .clock_hertz = 1.41e9};
  EXPECT_NEAR(flop_rate_of(a100, false), 19.5e12, 0.1e12);
  EXPECT_NEAR(2 * flop_rate_of(a100, true), 156e12, 1e12);
  const Card h100{.capability = 90, .multiprocessors = 132, .clock_hertz = 1.98e9};
  EXPECT_NEAR(flop_rate_of(h100, false), 67e12, 0.5e12);
  const Card rtx_4090{.capability = 89, .multiprocessors = 128, .clock_hertz = 2.52e9};
  EXPECT_NEAR(2 * flop_rate_of(rtx_4090, false), 82.6e12, 0.1e12);
}

TEST(CardLimits, BandwidthFallsToThatOfTheMemoryAsTheCacheOverflows) {
  const Card card{.multiprocessors = 108, .clock_hertz = 1.41e9, .memory_rate = 1.555e12, .cache_bytes = 40 << 20};
  for (int power = 0; power < 40; ++power)
    EXPECT_GE(bandwidth_of(card, std::ldexp(1, power)), bandwidth_of(card, std::ldexp(2, power)));
  EXPECT_GT(bandwidth_of(card, 1e6), 5 * card.memory_rate);
  EXPECT_NEAR(bandwidth_of(card, 1e10), card.memory_rate, 0.01 * card.memory_rate);
}

}  // namespace
}  // namespace assay
