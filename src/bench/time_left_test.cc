#include "bench/time_left.h"

#include <gtest/gtest.h>

namespace assay {
namespace {

std::string said(TimeLeft& time_left, const std::vector<int>& turns) {
  testing::internal::CaptureStderr();
  time_left.report("restart 1", turns);
  return testing::internal::GetCapturedStderr();
}

TEST(TimeLeft, TakesAWorkloadThatHasNotRunAtTheMeanOfTheOthers) {
  TimeLeft time_left(3, 0);
  EXPECT_EQ(said(time_left, {3, 3, 3}), "");
  time_left.took(0, 2);
  time_left.took(1, 10);
  EXPECT_EQ(said(time_left, {1, 2, 3}), "assay: restart 1; about 40 s left\n");
  EXPECT_EQ(said(time_left, {0, 0, 20}), "assay: restart 1; about 2 min left\n");
}

TEST(TimeLeft, KeepsQuietWithinItsPeriod) {
  TimeLeft time_left(1, 1e9);
  time_left.took(0, 2);
  EXPECT_EQ(said(time_left, {1}), "");
}

}  // namespace
}  // namespace assay
