#include "reference/singularities.h"

#include <fmt/format.h>

#include <algorithm>

#include "reference/dependence.h"
#include "reference/evaluate.h"
#include "reference/stencil.h"
#include "reference/subspace.h"

namespace assay {
namespace {

constexpr int coarse_step_bits = 48;
constexpr int fine_step_bits = 64;
constexpr int noise_margin_bits = 16;

struct Tracked {
  Array<Wide> array;
  Indices groups;
};

// Differences of one op's results, as the operand elements that depend on an input move in a random direction.
class LocalDifferences {
 public:
  // `alone` is the one operand that moves, or null for all.
  LocalDifferences(const Step& step, const std::vector<const Tracked*>& operands, const Tracked* alone, int order,
                   int step_bits) {
    Extent extent;
    for (const Tracked* operand : operands) extent.include(operand->array);
    largest_ = extent.largest;
    const Extended noise = std::ldexp(largest_, noise_margin_bits - Precision::bits());
    for (int point = first_point(order); point <= first_point(order) + order + 1; ++point) {
      Random random(0);
      Arrays<Wide> moved;
      for (const Tracked* operand : operands) {
        Array<Wide>& array = moved.emplace_back(operand->array);
        for (Index i = 0; point != 0 && (alone == nullptr || alone == operand) && i < size_of(array); ++i) {
          if (operand->groups[i] == Groups::none) continue;
          const Extended size = std::abs(extended_at(array, i));
          const Wide reach = ldexp(from_extended<Wide>(size > noise && size < 1 ? size : 1), -step_bits) * point;
          const double re = random.uniform(0.5, 1);
          nudge(array, i, WideComplex(re, random.uniform(0.5, 1)) * reach);
        }
      }
      Operands<Wide> pointers;
      for (const Array<Wide>& array : moved) pointers.push_back(&array);
      Perturbation none;
      points_.push_back(step.run(pointers, none));
    }
    centre_ = -first_point(order);
  }

  // The difference of the next order, or zero where it is only noise.
  [[nodiscard]] Extended gap(std::size_t result, Index element, int order) const {
    WideComplex total;
    double weight = 1;
    for (int k = 0; k <= order + 1; ++k) {
      total += element_as<WideComplex>(points_[centre_ + first_point(order) + k][result], element) * Wide(weight);
      weight *= -(order + 1.0 - k) / (k + 1);
    }
    const Extended scale = std::max(largest_, std::abs(extended_at(points_[centre_][result], element)));
    const Extended size = std::abs(to_extended(total));
    return std::isfinite(size) && size <= std::ldexp(scale, noise_margin_bits - Precision::bits()) ? 0 : size;
  }

 private:
  static int first_point(int order) { return -(order + 1) / 2; }

  std::vector<Arrays<Wide>> points_;
  int centre_;
  Extended largest_;
};

// The first result, once the first operand has moved by that share of its largest element.
Array<Wide> result_beside(const Step& step, Operands<Wide> operands, double share) {
  Array<Wide> moved = *operands[0];
  const Extent extent = extent_of(moved);
  const Wide reach = from_extended<Wide>((extent.largest > 0 ? extent.largest : 1) * share);
  Random random(0);
  for (Index i = 0; i < size_of(moved); ++i) nudge(moved, i, WideComplex(random.uniform(-1, 1), 0) * reach);
  operands[0] = &moved;
  Perturbation none;
  return std::move(step.run(operands, none)[0]);
}

// The policy of `walk` that evaluates, links, and notes the groups that reach a singular point.
struct Scan {
  const Plan& plan;
  int order;
  Groups groups;
  Indices singular;
  std::string cause;
  bool everywhere = false;

  static Tracked constant(const Tensor& tensor) { return {to_array<Wide>(tensor), Linking::constant(tensor)}; }

  std::vector<Tracked> apply(const Node& node, const Step& step, const std::vector<const Tracked*>& operands) {
    Operands<Wide> arrays;
    std::vector<const Indices*> members;
    for (const Tracked* operand : operands) {
      arrays.push_back(&operand->array);
      members.push_back(&operand->groups);
    }
    Perturbation none;
    std::vector<Tracked> results = paired(step.run(arrays, none), step.link(members, groups));
    // Raw factors are never smooth at a repeated value, and what is made from them may well be.
    if (order == 0 || node.op->gauge) return results;
    test(node, step, operands, results);
    if (node.op->rounding == Rounding::backward) test_cut_off(node, step, arrays, results[0]);
    return results;
  }

  std::vector<Tracked> differentiate(const Node& node, const std::vector<Tracked>& operands) {
    Arrays<Wide> arrays;
    std::vector<Indices> members;
    for (const Tracked& operand : operands) {
      arrays.push_back(operand.array);
      members.push_back(operand.groups);
    }
    Scan inner{plan, order + 1, Groups(1)};
    std::vector<Tracked> varied = operands;
    for (Tracked& operand : varied) {
      for (Index& group : operand.groups) group = order > 0 && group != Groups::none ? 0 : Groups::none;
    }
    for (const Index position : node.attrs["wrt"].integers()) std::ranges::fill(varied[position].groups, 0);
    walk(plan, node.function(), std::move(varied), inner);
    if (!inner.cause.empty()) {
      everywhere = true;
      cause = inner.cause;
    }
    Perturbation none;
    return paired(value_and_gradient(plan, node, arrays, none), Linking{plan, groups}.differentiate(node, members));
  }

  static std::vector<Tracked> paired(Arrays<Wide> arrays, std::vector<Indices> members) {
    std::vector<Tracked> values;
    values.reserve(arrays.size());
    for (std::size_t k = 0; k < arrays.size(); ++k) values.push_back({std::move(arrays[k]), std::move(members[k])});
    return values;
  }

  void note(Index group, const Node& node, std::string_view what) {
    if (group == Groups::none) return;
    singular.push_back(group);
    if (cause.empty()) cause = fmt::format("{} {}", node.name(), what);
  }

  void test(const Node& node, const Step& step, const std::vector<const Tracked*>& operands,
            const std::vector<Tracked>& results) {
    for (const Tracked* operand : operands) {
      for (Index i = 0; i < size_of(operand->array); ++i) {
        if (std::isinf(std::abs(extended_at(operand->array, i))))
          note(operand->groups[i], node, "has an infinite operand");
      }
    }
    test_line(node, step, operands, nullptr, results);
    // A kink in one operand and a jump in another can cancel on every other line, as in copysign(0, 0).
    if (operands.size() != 2 && operands.size() != 3) return;
    for (const Tracked* alone : operands) test_line(node, step, operands, alone, results);
  }

  // A cut-off on small singular values hides a pole from small steps. Beyond it, a shorter step changes the result
  // more.
  void test_cut_off(const Node& node, const Step& step, const Operands<Wide>& operands, const Tracked& result) {
    const double share = std::sqrt(accumulator_epsilon(coarsest_dtype(plan.program())));
    const Array<Wide> far = result_beside(step, operands, share);
    const Array<Wide> near = result_beside(step, operands, share / 16);
    Extent far_change;
    Extent near_change;
    for (Index i = 0; i < size_of(far); ++i) {
      far_change.include(extended_at(far, i) - extended_at(result.array, i));
      near_change.include(extended_at(near, i) - extended_at(result.array, i));
    }
    if (near_change.largest <= 4 * far_change.largest) return;
    for (const Index group : result.groups) note(group, node, "has no derivative where the rank changes");
  }

  void test_line(const Node& node, const Step& step, const std::vector<const Tracked*>& operands, const Tracked* alone,
                 const std::vector<Tracked>& results) {
    const LocalDifferences coarse(step, operands, alone, order, coarse_step_bits);
    const LocalDifferences fine(step, operands, alone, order, fine_step_bits);
    constexpr int gain = fine_step_bits - coarse_step_bits;
    for (std::size_t k = 0; k < results.size(); ++k) {
      for (Index i = 0; i < size_of(results[k].array); ++i) {
        for (int n = 1; n <= order; ++n) {
          const Extended gap = fine.gap(k, i, n);
          if (std::isfinite(gap) && gap <= std::ldexp(coarse.gap(k, i, n), -n * gain - gain / 4)) continue;
          note(results[k].groups[i], node, "has no derivative at its operands");
        }
      }
    }
  }
};

}  // namespace

Singularities find_singularities(Problem& problem, Check check) {
  const Case& test = problem.test();
  const int order = derivative_order(check);
  const Extent extent = extent_of(test.inputs);
  const Precision precision((order + 3) * (fine_step_bits + extent.bits_below() + extent.bits_above()) + 64);

  std::vector<Tracked> inputs;
  Index members = 0;
  for (std::size_t k = 0; k < test.inputs.size(); ++k) {
    Tracked& input = inputs.emplace_back(Scan::constant(test.inputs[k]));
    if (k >= test.direction.size() || !test.direction[k]) continue;
    for (Index& group : input.groups) group = members++;
  }
  Scan scan{problem.plan(), order, Groups(members)};
  const std::vector<Tracked> outputs = walk(problem.plan(), problem.plan().entry(), inputs, scan);
  if (const std::string cause = op_off_its_subspace(problem, check); !cause.empty()) {
    scan.everywhere = true;
    scan.cause = cause;
  }

  std::vector<bool> is_singular(members);
  for (const Index group : scan.singular) is_singular[scan.groups.root(group)] = true;
  Singularities found{.cause = scan.cause};
  for (const Slot& slot : slots_of(test, check)) {
    for (const Index group : (is_gradient(check) ? inputs : outputs)[slot.position].groups) {
      found.reached.push_back(scan.everywhere || (group != Groups::none && is_singular[scan.groups.root(group)]));
    }
  }
  return found;
}

}  // namespace assay
