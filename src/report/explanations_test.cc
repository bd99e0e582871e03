#include "report/explanations.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace assay {
namespace {

Experiment taking(const char* name, double subject, double baseline) {
  return {.name = name, .seconds = {Times(3, {subject}), Times(3, {baseline})}};
}

// Each op alone is slower on the baseline, as where a compiler fuses a whole program.
Explanation spread_dispatch() {
  return {.workload = "w",
          .subjects = {"a", "b"},
          .experiments = {taking(experiment::whole, 3, 1), taking(experiment::steady_allocator, 3, 1),
                          taking(experiment::tiny, 3, 1)},
          .ops = {{.op = "sin of float64 2", .count = 1, .seconds = {1, 9}},
                  {.op = "add of float64 2", .count = 4, .seconds = {0.5, 1}}}};
}

TEST(ExplanationSentence, NamesTheCostliestOpWhereNoneHoldsTheGap) {
  EXPECT_EQ(explanation_sentence(spread_dispatch()),
            "a is 3.00 times slower than b on w; 100% is dispatch. No one place in a was found to hold most of the "
            "gap; its costliest op is add of float64 2.");
  EXPECT_EQ(place_to_start(spread_dispatch()), "add of float64 2");
}

TEST(ExplanationSentence, CountsOpsOfOneNameTogether) {
  Explanation explanation = spread_dispatch();
  explanation.ops.insert(explanation.ops.end(), 3, {.op = "mul of float64 2, scalar", .count = 1, .seconds = {1, 2}});
  EXPECT_EQ(place_to_start(explanation), "mul of float64 2, scalar");
}

TEST(ExplanationSentence, NamesTheDeepestFunctionWithAQuarterOfTheTime) {
  Explanation explanation = spread_dispatch();
  explanation.profiles[0].library_functions = {
      {"plan::hash", "plan", 0.1, 0.1}, {"plan::build", "plan", 0.05, 0.3}, {"run::all", "run", 0.01, 0.4}};
  EXPECT_THAT(explanation_sentence(explanation),
              testing::EndsWith(", and 30% of its time is in plan::build (plan), with what it calls."));
  EXPECT_EQ(place_to_start(explanation), "plan::build");
}

}  // namespace
}  // namespace assay
