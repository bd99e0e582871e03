#include "record/run.h"

#include <gmock/gmock.h>

#include <chrono>
#include <thread>

#include "host/scratch.h"

namespace assay {
namespace {

// The order decides whether a finding is open or fixed, and which finding gives a fault its id.
TEST(Run, RunsOfOneSecondKeepTheOrderInWhichTheyBegan) {
  const ScratchFolder record;
  std::vector<std::filesystem::path> saved;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    assay::Run run({"fuzz"}, seed);
    saved.push_back(run.save(record.path(), [](const RunData&) { return ""; }));
    EXPECT_EQ(stamp_of(saved.back().filename()), run.stamp());
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  EXPECT_EQ(run_folders(record.path()), saved);
}

}  // namespace
}  // namespace assay
