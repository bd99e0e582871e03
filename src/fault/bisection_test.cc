#include "fault/bisection.h"

#include <gtest/gtest.h>

#include "tensor/random.h"

namespace assay {
namespace {

// Each version follows one or two earlier ones, and all lead to the last.
std::vector<Bisection::Positions> drawn_history(std::size_t size, Random& random) {
  std::vector<Bisection::Positions> parents(size);
  std::vector<bool> has_child(size);
  for (std::size_t k = 1; k < size; ++k) {
    parents[k] = {random.chance(0.7) ? k - 1 : random.below(static_cast<Index>(k))};
    for (std::size_t tip = 0; tip < k && (k + 1 == size || random.chance(0.9)); ++tip) {
      if (!has_child[tip]) parents[k].push_back(tip);
    }
    for (const std::size_t parent : parents[k]) has_child[parent] = true;
  }
  return parents;
}

TEST(Bisection, FindsThePlantedVersionAmongMergesAndKeepsItAmongSkippedOnes) {
  Random random(0);
  for (int trial = 0; trial < 400; ++trial) {
    const auto parents = drawn_history(2 + random.below(70), random);
    const std::size_t planted = 1 + random.below(std::ssize(parents) - 1);
    std::vector<bool> has_change(parents.size());
    for (std::size_t k = planted; k < parents.size(); ++k)
      has_change[k] =
          k == planted || std::ranges::any_of(parents[k], [&](std::size_t p) { return bool{has_change[p]}; });
    const bool skips = trial % 2 == 1;
    Bisection search(parents);
    while (const std::optional<std::size_t> next = search.next())
      skips&& random.chance(0.3) ? search.skip(*next) : search.mark(*next, has_change[*next]);
    EXPECT_EQ(std::ranges::count(search.suspects(), planted), 1) << trial;
    EXPECT_TRUE(skips || search.suspects().size() == 1) << trial;
  }
}

TEST(Bisection, TakesSixStepsForSixtyFourVersionsInALine) {
  std::vector<Bisection::Positions> parents(65);
  for (std::size_t k = 1; k < parents.size(); ++k) parents[k] = {k - 1};
  for (std::size_t planted = 1; planted < parents.size(); ++planted) {
    Bisection search(parents);
    int steps = 0;
    for (; const std::optional<std::size_t> next = search.next(); ++steps) search.mark(*next, *next >= planted);
    EXPECT_EQ(steps, 6) << planted;
  }
}

}  // namespace
}  // namespace assay
