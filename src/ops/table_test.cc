#include <set>

#include "ops/kernel.h"
#include "ops/perturbation.h"
#include "ops/test_uses.h"

namespace assay {
namespace {

template <Real R>
std::vector<Array<R>> results_of(const Op& op, const Use& use) {
  std::vector<Array<R>> arrays;
  arrays.reserve(use.operands.size());
  Operands<R> operands;
  for (const Tensor& operand : use.operands) operands.push_back(&arrays.emplace_back(to_array<R>(operand)));
  Perturbation none;
  return op.reference->prepare(op, use.signature)->run(operands, none);
}

template <Real R>
std::vector<ExtendedComplex> elements_of(const Array<R>& array) {
  std::vector<ExtendedComplex> elements;
  std::visit(
      [&](const auto& dense) {
        for (const auto& x : dense.data) elements.emplace_back(to_extended(x));
      },
      array);
  return elements;
}

TEST(OpTable, NoEntryLeavesOutWhatItNeeds) {
  std::set<std::string> names;
  for (const Op& op : op_table()) {
    SCOPED_TRACE(op.name);
    EXPECT_TRUE(names.insert(op.name).second);
    for (const std::string& alias : op.aliases) EXPECT_TRUE(names.insert(alias).second);
    EXPECT_TRUE(is_composite(op) ? op.expand != nullptr : op.shape_rule != nullptr);
    EXPECT_FALSE(op.examples.empty());
    EXPECT_TRUE(op.cost != nullptr || is_composite(op) ||
                (op.kind != OpKind::contraction && op.kind != OpKind::factorisation));
    EXPECT_TRUE(op.rounding == Rounding::backward || op.kind != OpKind::factorisation);
    EXPECT_TRUE(op.rounding == Rounding::none || op.kind != OpKind::movement);
    for (const Example& example : op.examples) {
      std::vector<Role> roles = op.roles;
      std::ranges::replace_if(roles, [](Role role) { return role != Role::mask_or_data; }, Role::data);
      for (const auto& [position, given] : example.given) {
        roles.at(position) = role_of(op, position);
        EXPECT_NE(roles[position], Role::data);
        EXPECT_EQ(given.dtype(), dtype_of(roles[position]));
      }
      EXPECT_EQ(roles, op.roles);
    }
  }
}

// It finds each jump on the axes by evaluation, so an op that lacks its cuts fails.
TEST(OpTable, AComplexFunctionJumpsAcrossItsCutsAndNowhereElseOnTheAxes) {
  using Point = std::complex<double>;
  int jumps = 0;
  for (const Op& op : op_table()) {
    if (!broadcasts_freely(op) || !accepts(op, Dtype::complex128) || !op.roles.empty() || op.has_free_branch) continue;
    Example example = op.examples[0];
    std::ranges::fill(example.shapes, Shape{1});
    Random random(0);
    Use use = use_of(op, example, Dtype::complex128, random);
    const auto value_at = [&](Point z) {
      use.operands[0].set(0, z);
      return elements_of<double>(results_of<double>(op, use)[0]).at(0);
    };
    for (const Point way : {Point(1, 0), Point(-1, 0), Point(0, 1), Point(0, -1)}) {
      for (const Point z : {0.4 * way, 1.3 * way}) {
        const Point aside = way * Point(0, 1e-9);
        const bool does_jump = std::abs(value_at(z + aside) - value_at(z - aside)) > 1e-3;
        const bool is_on_a_cut = std::ranges::any_of(op.cuts, [&](const BranchCut& cut) {
          const Point along = (z - cut.start) / cut.way;
          return along.imag() == 0 && along.real() > 0;
        });
        EXPECT_EQ(does_jump, is_on_a_cut) << op.name << " at " << z;
        jumps += does_jump ? 1 : 0;
      }
    }
  }
  EXPECT_GT(jumps, 20);
}

RC_GTEST_PROP(EveryOp, GivesWhatItsShapeRuleSays, (std::uint64_t seed)) {
  for (const Op& op : op_table()) {
    if (is_composite(op)) continue;
    Random random(seed, op.name);
    const Use use = drawn_use(op, random);
    const std::vector<Array<double>> results = results_of<double>(op, use);
    bool fits = results.size() == use.signature.results.size();
    for (std::size_t k = 0; fits && k < results.size(); ++k) {
      const TensorType& type = use.signature.results[k];
      fits =
          (results[k].index() == 1) == is_complex(type.dtype) &&
          std::visit(
              [&](const auto& dense) { return dense.shape == type.shape && dense.size() == element_count(type.shape); },
              results[k]);
    }
    if (!fits) RC_FAIL(op.name);
  }
}

RC_GTEST_PROP(EveryOp, KeepsItsNormalForm, (std::uint64_t seed)) {
  for (const Op& op : op_table()) {
    Random random(seed, op.name);
    const Signature once = drawn_use(op, random).signature;
    if (resolve(op, once.operands, once.attrs).results != once.results) RC_FAIL(op.name);
  }
}

RC_GTEST_PROP(EveryOp, LeavesTheBytesAloneWhereItSaysSo, (std::uint64_t seed)) {
  for (const Op& op : op_table()) {
    Random random(seed, op.name);
    const Use use = drawn_use(op, random);
    if (access_of(op, use.signature) != Access::same_bytes) continue;
    if (elements_of<double>(results_of<double>(op, use)[0]) != elements_of<double>(to_array<double>(use.operands[0])))
      RC_FAIL(op.name);
  }
}

}  // namespace
}  // namespace assay
