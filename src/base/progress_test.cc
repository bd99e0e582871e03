#include "base/progress.h"

#include <gtest/gtest.h>

namespace assay {
namespace {

std::string said_of_two_steps(double period) {
  testing::internal::CaptureStderr();
  Progress progress("cases", 3, period);
  progress.advance();
  progress.advance();
  return testing::internal::GetCapturedStderr();
}

TEST(Progress, CountsStepsButKeepsQuietWithinItsPeriod) {
  EXPECT_EQ(said_of_two_steps(0), "assay: 1 of 3 cases\nassay: 2 of 3 cases\n");
  EXPECT_EQ(said_of_two_steps(1e9), "");
}

}  // namespace
}  // namespace assay
