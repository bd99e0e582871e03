#include "report/condition_text.h"

#include <gtest/gtest.h>

#include <set>

namespace assay {
namespace {

TEST(ConditionText, EachKindOfValuesAndEachTraitHasWordsOfItsOwn) {
  std::set<std::string> seen;
  for (int kind = 1; kind <= static_cast<int>(Values::particular); ++kind)
    EXPECT_TRUE(seen.insert(condition_phrases({static_cast<Values>(kind), 3}).at(0)).second) << kind;
  for (int kind = 0; kind <= Trait::unit_axis; ++kind) {
    const Condition condition{.values = Values::ordinary, .traits = {{static_cast<Trait::Kind>(kind), 8, "p", "1"}}};
    EXPECT_TRUE(seen.insert(condition_phrases(condition).at(0)).second) << kind;
  }
}

TEST(ConditionText, ItNamesOnlyWhatTellsFailuresFromPasses) {
  Condition condition{.values = Values::ordinary, .views = {MemoryLayout::strided}};
  condition.dtypes.failing = {Dtype::complex64, Dtype::complex128};
  condition.modes.failing = {"eager"};
  EXPECT_EQ(condition_phrases(condition), std::vector<std::string>{"on strided views"});
  condition.dtypes.passing = {Dtype::float32};
  condition.modes.passing = {"compiled"};
  EXPECT_EQ(condition_phrases(condition),
            (std::vector<std::string>{"on strided views", "for complex numbers", "in eager mode"}));
}

TEST(ConditionText, ASymptomAgreesWithItsSubject) {
  Diagnosis diagnosis{.symptom = Symptom::scaled, .factor = 1.01};
  diagnosis.condition.nestings = {{"r"}, {"f"}};
  EXPECT_EQ(symptom_text(diagnosis), "the gradient is 1% too large");
  diagnosis.symptom = Symptom::negated;
  diagnosis.condition.nestings = {{"rr"}, {"fr"}};
  EXPECT_EQ(symptom_text(diagnosis), "reverse-over-reverse second derivatives have the wrong sign");
}

}  // namespace
}  // namespace assay
