#include "reference/singularities.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/lists.h"
#include "ops/gauge.h"
#include "reference/dependence.h"
#include "reference/evaluate.h"
#include "reference/local_differences.h"
#include "reference/stencil.h"
#include "reference/subspace.h"

namespace assay {
namespace {

constexpr int coarse_step_bits = 48;
constexpr int fine_step_bits = 64;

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

// The operands, with a finite stand-in for each infinity. A `deeper` one is larger, and puts them in the opposite
// order.
std::vector<Tracked> with_stand_ins(const std::vector<const Tracked*>& operands, bool deeper) {
  constexpr int depth_bits = 40;
  Extent extent;
  for (const Tracked* operand : operands) extent.include(operand->array);
  const Wide size = ldexp(Wide(1), extent.bits_above() + (deeper ? 2 : 1) * depth_bits);
  std::vector<Tracked> copies;
  double count = 0;
  for (const Tracked* operand : operands) {
    std::visit(
        [&](auto& dense) {
          for (auto& x : dense.data) {
            Perturbation::for_each_part(x, [&](Wide& part) {
              if (isinf(part)) part = copysign(size * (2 + (deeper ? 1 : -1) / ++count), part);
            });
          }
        },
        copies.emplace_back(*operand).array);
  }
  return copies;
}

std::vector<const Tracked*> addresses_of(const std::vector<Tracked>& values) {
  return mapped(values, [&](const Tracked& value) { return &value; });
}

bool has_infinity(const Tracked* operand) {
  for (Index i = 0; i < size_of(operand->array); ++i) {
    if (std::isinf(std::abs(extended_at(operand->array, i)))) return true;
  }
  return false;
}

// The tests of one use of an op.
class OpScan {
 public:
  OpScan(const Node& node, const Step& step, const std::vector<Tracked>& results, Index application, int order,
         Singularities& found)
      : node_(&node), step_(&step), results_(&results), application_(application), order_(order), found_(&found) {}

  void test_smoothness(const std::vector<const Tracked*>& operands) {
    test_line(operands, nullptr);
    // A kink in one operand and a jump in another can cancel on every other line, as in copysign(0, 0).
    if (operands.size() < 2 || operands.size() > 3 || mixes_elements(*node_->op)) return;
    for (const Tracked* alone : operands) test_line(operands, alone);
  }

  // Beside an infinite operand, the chain rule holds where the slopes have a limit, as they do under a mask.
  void test_limit(const std::vector<const Tracked*>& operands) {
    const std::vector<Tracked> near = with_stand_ins(operands, false);
    const std::vector<Tracked> far = with_stand_ins(operands, true);
    const std::vector<Field> first = local_slopes(*step_, addresses_of(near));
    const std::vector<Field> second = local_slopes(*step_, addresses_of(far));
    for_each_result([&](std::size_t k, Index i) {
      const bool has_limit = std::abs(first[k][i] - second[k][i]) <= 1e-9 * (1 + std::abs(first[k][i]));
      if (!has_limit || has_nan(extended_at((*results_)[k].array, i)))
        note(found_->poles, k, i, "has an infinite operand");
    });
    test_smoothness(addresses_of(near));
  }

  void test_steepness(const std::vector<const Tracked*>& operands, Dtype dtype) {
    const Extended steepest = std::pow(Extended(largest_finite(dtype)), Extended(1) / (order_ + 1));
    const std::vector<Field> slopes = local_slopes(*step_, operands);
    for_each_result([&](std::size_t k, Index i) {
      if (std::abs(slopes[k][i]) > steepest) found_->steep.flag_result(application_, k, i, std::ssize(slopes[k]));
    });
  }

  // A cut-off on small singular values hides a pole from small steps. Beyond it, a shorter step changes the result
  // more. The textbook rule, which takes the rank for constant, is still right at the first order.
  void test_cut_off(const Operands<Wide>& operands, Dtype dtype) {
    const double share = std::sqrt(accumulator_epsilon(dtype));
    const Array<Wide> far = result_beside(*step_, operands, share);
    const Array<Wide> near = result_beside(*step_, operands, share / 16);
    const Indices lanes = step_->lane_numbers()[0];
    std::map<Index, std::pair<Extent, Extent>> changes;
    for (Index i = 0; i < size_of(far); ++i) {
      const ExtendedComplex centre = extended_at(results_->front().array, i);
      changes[lanes[i]].first.include(extended_at(far, i) - centre);
      changes[lanes[i]].second.include(extended_at(near, i) - centre);
    }
    for (Index i = 0; i < size_of(far); ++i) {
      const auto& [far_change, near_change] = changes[lanes[i]];
      if (near_change.largest > 4 * far_change.largest && results_->front().groups[i] != Groups::none)
        note(found_->poles, 0, i, "has no derivative where the rank changes");
    }
  }

  void test_divisor(std::size_t position, Dtype dtype) {
    const Array<Wide>& factor = (*results_)[position].array;
    const Shape& shape = std::visit([](const auto& dense) -> const Shape& { return dense.shape; }, factor);
    const Index columns = shape.back();
    const Index size = shape[shape.size() - 2] * columns;
    std::vector<bool> is_deficient;
    for (Index start = 0; start < size_of(factor); start += size) {
      Extent extent;
      Extended least = infinity;
      for (Index i = 0; i < size; ++i) {
        extent.include(extended_at(factor, start + i));
        if (i / columns == i % columns) least = std::min(least, std::abs(extended_at(factor, start + i)));
      }
      is_deficient.push_back(least <= extent.largest * epsilon(dtype) * static_cast<Extended>(columns));
    }
    const std::vector<Indices> lanes = step_->lane_numbers();
    for_each_result([&](std::size_t k, Index i) {
      if (size > 0 && is_deficient[lanes[k][i]]) note(found_->poles, k, i, "has a derivative rule for full rank alone");
    });
  }

 private:
  // Visits the result elements that depend on an input.
  template <class Visit>
  void for_each_result(Visit visit) const {
    for (std::size_t k = 0; k < results_->size(); ++k) {
      for (Index i = 0; i < std::ssize((*results_)[k].groups); ++i) {
        if ((*results_)[k].groups[i] != Groups::none) visit(k, i);
      }
    }
  }

  void note(Causes& causes, std::size_t result, Index element, std::string_view what) {
    causes.flag_result(application_, result, element, size_of((*results_)[result].array));
    if (found_->description.empty()) found_->description = fmt::format("{} {}", node_->name(), what);
  }

  void test_line(const std::vector<const Tracked*>& operands, const Tracked* alone) {
    const LocalDifferences coarse(*step_, operands, alone, order_, coarse_step_bits);
    const LocalDifferences fine(*step_, operands, alone, order_, fine_step_bits);
    constexpr int gain = fine_step_bits - coarse_step_bits;
    for_each_result([&](std::size_t k, Index i) {
      for (int n = 1; n <= order_; ++n) {
        const Extended gap = fine.gap(k, i, n);
        const Extended scaled = std::ldexp(coarse.gap(k, i, n), -n * gain);
        if (std::isfinite(gap) && gap <= std::ldexp(scaled, -gain / 4)) continue;
        const bool is_kink =
            order_ == 1 && std::abs(gap - scaled) < gap / 2 && node_->op->rounding != Rounding::backward;
        note(is_kink ? found_->kinks : found_->poles, k, i, "has no derivative at its operands");
      }
    });
  }

  const Node* node_;
  const Step* step_;
  const std::vector<Tracked>* results_;
  Index application_;
  int order_;
  Singularities* found_;
};

// The policy of `walk` that evaluates, follows what depends on an input, and tests each op.
struct Scan {
  const Plan& plan;
  int order;
  bool has_several_ops = true;
  Groups groups{1};
  Singularities found;
  Index applied = 0;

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
    OpScan scan(node, step, results, applied++, order, found);
    if (order > 0) test(scan, *node.op, operands, arrays);
    // Masks and integers stay as they are between their jumps, so later ops are not tested along them.
    for (std::size_t k = 0; k < results.size(); ++k) {
      if (!is_floating(plan.type_of(node, node.out[k]).dtype)) std::ranges::fill(results[k].groups, Groups::none);
    }
    return results;
  }

  void test(OpScan& scan, const Op& op, const std::vector<const Tracked*>& operands,
            const Operands<Wide>& arrays) const {
    const Dtype dtype = coarsest_dtype(plan.program());
    // Raw factors are never smooth at a repeated value, and what is made from them may well be.
    if (const auto& gauge = op.gauge) {
      if (const std::optional<std::size_t> divisor = gauge->divisor) scan.test_divisor(*divisor, dtype);
      return;
    }
    std::ranges::any_of(operands, has_infinity) ? scan.test_limit(operands) : scan.test_smoothness(operands);
    if (op.rounding != Rounding::none && has_several_ops) scan.test_steepness(operands, dtype);
    if (op.rounding == Rounding::backward && order > 1) scan.test_cut_off(arrays, dtype);
  }

  std::vector<Tracked> differentiate(const Node& node, const std::vector<Tracked>& operands) {
    Arrays<Wide> arrays;
    std::vector<Indices> members;
    for (const Tracked& operand : operands) {
      arrays.push_back(operand.array);
      members.push_back(operand.groups);
    }
    Scan inner{plan, order + 1};
    std::vector<Tracked> varied = operands;
    for (Tracked& operand : varied) {
      if (order == 0) std::ranges::fill(operand.groups, Groups::none);
    }
    for (const Index position : node.attrs["wrt"].integers()) std::ranges::fill(varied[position].groups, 0);
    walk(plan, node.function(), std::move(varied), inner);
    Perturbation none;
    std::vector<Tracked> results =
        paired(value_and_gradient(plan, node, arrays, none), Linking{plan, groups}.differentiate(node, members));
    for (const auto kind : {&Singularities::kinks, &Singularities::poles, &Singularities::steep}) {
      for (std::size_t k = 0; k < results.size() && !(inner.found.*kind).is_empty(); ++k)
        (found.*kind).results[applied].emplace_back(results[k].groups.size(), true);
    }
    if (found.description.empty()) found.description = inner.found.description;
    ++applied;
    return results;
  }

  static std::vector<Tracked> paired(Arrays<Wide> arrays, std::vector<Indices> members) {
    std::vector<Tracked> values;
    values.reserve(arrays.size());
    for (std::size_t k = 0; k < arrays.size(); ++k) values.push_back({std::move(arrays[k]), std::move(members[k])});
    return values;
  }
};

// At equal singular values, what is made from the vectors can have a derivative in each direction and yet none that is
// linear in the direction. Gives the output elements where it is not, or nothing.
std::vector<Flags> nonlinear_outputs(Problem& problem, int step_bits) {
  const Case& test = problem.test();
  const auto outputs_along = [&](double first, double second) {
    Arrays<Wide> inputs = to_arrays<Wide>(test.inputs);
    Random random(0);
    const auto draw = [&] {
      const double part = first * random.uniform(-1, 1);
      return ldexp(Wide(part) + second * random.uniform(-1, 1), -step_bits);
    };
    for (const Slot& slot : slots_of(test, Check::vjp)) {
      for (Index i = 0; i < size_of(inputs[slot.position]); ++i) {
        const Wide re = draw();
        nudge(inputs[slot.position], i, WideComplex(re, draw()));
      }
    }
    Perturbation none;
    return evaluate(problem.plan(), std::move(inputs), none);
  };
  const std::array points{outputs_along(0, 0), outputs_along(1, 0), outputs_along(0, 1), outputs_along(1, 1)};
  std::vector<Flags> outputs;
  bool has_any = false;
  for (std::size_t k = 0; k < points[0].size(); ++k) {
    const auto change = [&](int point, Index i) {
      return to_extended(element_as<WideComplex>(points.at(point)[k], i) - element_as<WideComplex>(points[0][k], i));
    };
    // A smooth function bends by the square of the step.
    Extent changes;
    changes.include(std::ldexp(extent_of(points[0][k]).largest, -step_bits));
    Flags& flags = outputs.emplace_back(size_of(points[0][k]));
    for (Index i = 0; i < std::ssize(flags); ++i) changes.include(change(3, i));
    for (Index i = 0; i < std::ssize(flags); ++i) {
      flags[i] = std::abs(change(3, i) - change(1, i) - change(2, i)) > changes.largest / 1024;
      has_any |= flags[i];
    }
  }
  return has_any ? outputs : std::vector<Flags>();
}

}  // namespace

Singularities find_singularities(Problem& problem, Check check) {
  const Case& test = problem.test();
  const int order = derivative_order(check);
  const Extent extent = extent_of(test.inputs);
  const Precision precision((order + 3) * (fine_step_bits + extent.bits_below() + extent.bits_above()) + 128);

  std::vector<Tracked> inputs;
  for (std::size_t k = 0; k < test.inputs.size(); ++k) {
    Tracked& input = inputs.emplace_back(Scan::constant(test.inputs[k]));
    if (k < test.direction.size() && test.direction[k]) std::ranges::fill(input.groups, 0);
  }
  Scan scan{problem.plan(), order, !problem.is_single_op()};
  walk(problem.plan(), problem.plan().entry(), std::move(inputs), scan);
  Singularities found = std::move(scan.found);
  if (order > 0 && problem.has_gauge()) {
    found.poles.outputs = nonlinear_outputs(problem, fine_step_bits + extent.bits_below());
    if (!found.poles.outputs.empty())
      found.description = "a factorisation has equal values, and the result is not smooth there";
  }
  if (std::string description = op_off_its_subspace<Wide>(problem, check); !description.empty()) {
    found.description = std::move(description);
    found.poles.outputs.clear();
    for (const TensorType& type : test.program.entry().output_types())
      found.poles.outputs.emplace_back(element_count(type.shape), true);
  }
  return found;
}

}  // namespace assay
