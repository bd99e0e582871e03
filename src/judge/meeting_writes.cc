#include "judge/meeting_writes.h"

#include <map>
#include <set>

#include "judge/allowance.h"
#include "ops/rules.h"
#include "reference/evaluate.h"

namespace assay {
namespace {

bool is_write(const Node& node) {
  return node.kind == Node::table_op && node.op->has_free_ties && role_of(*node.op, 1) == Role::index;
}

// The elements of the outputs that each depend on one written place at most.
Indices singly_written(const Function& entry, const Indices& starts) {
  std::map<ValueId, bool> is_single;
  for (const Node& node : entry.nodes) {
    std::set<ValueId> written;
    std::ranges::copy_if(node.in, std::inserter(written, written.end()),
                         [&](ValueId id) { return is_single.contains(id); });
    if (written.empty() && !is_write(node)) continue;
    const bool keeps_apart = node.kind == Node::table_op && !is_write(node) &&
                             (node.op->kind == OpKind::movement || broadcasts_freely(*node.op));
    for (const ValueId id : node.out)
      is_single[id] = written.empty() || (keeps_apart && written.size() == 1 && is_single[*written.begin()]);
  }
  Indices elements;
  for (std::size_t k = 0; k < entry.outputs.size(); ++k) {
    for (Index i = starts[k]; is_single[entry.outputs[k]] && i < starts[k + 1]; ++i) elements.push_back(i);
  }
  return elements;
}

// The outputs if the winner at each place is so many writes before the last one.
Field outcome(const Case& test, Index passed_over, Perturbation perturbation) {
  Program program = test.program;
  for (Node& node : program.functions.back().nodes) {
    if (is_write(node)) node.attrs.set("passed_over", passed_over);
  }
  return to_field(evaluate<double>(Plan(program), to_arrays<double>(test.inputs), perturbation));
}

}  // namespace

Index most_writes_to_a_place(Problem& problem) {
  const auto writes = [](const Function& function) { return std::ranges::any_of(function.nodes, is_write); };
  if (std::ranges::none_of(problem.test().program.functions, writes)) return 0;
  Index most = 0;
  const auto count = [&](const Node& node, const Operands<double>& operands, const Arrays<double>& /*results*/) {
    if (!is_write(node)) return;
    const auto& index = std::get<Dense<double>>(*operands[1]);
    const Index rank = std::ssize(index.shape);
    const Index axis = rank == 1 ? 0 : normal_axis(node.attrs["dim"].integer(), rank);
    const Index stride = row_major_strides(index.shape)[axis];
    std::map<std::pair<Index, double>, Index> counts;
    for (Index i = 0; i < index.size(); ++i)
      most = std::max(most, ++counts[{i - i / stride % index.shape[axis] * stride, index[i]}]);
  };
  Perturbation none;
  evaluate<double>(problem.plan(), to_arrays<double>(problem.test().inputs), none, count);
  return most;
}

std::optional<MarkedElement> stray_write(Problem& problem, const std::vector<Tensor>& outputs) {
  constexpr int replays = 4;
  constexpr double most_work = 2e9;
  const Case& test = problem.test();
  const Indices starts = starts_of(slots_of(test, Check::value));
  Indices left = singly_written(test.program.entry(), starts);
  const Index writes = left.empty() ? 0 : most_writes_to_a_place(problem);
  if (writes < 2 || static_cast<double>(writes * replays) * problem.work() > most_work) return std::nullopt;

  const Field last = outcome(test, 0, {});
  const Dtype dtype = coarsest_dtype(test.program);
  const Allowance allowance(dtype, 0);
  const auto got = [&](Index element) {
    const std::size_t slot = slot_holding(starts, element);
    return ExtendedComplex(outputs[slot].at(element - starts[slot]));
  };
  const auto allowed = [&](ExtendedComplex right, Extended spread) {
    return allowance.band(allowance.rounding(modulus(right), spread)) + smallest_normal(dtype);
  };
  std::vector<bool> is_contested(last.size());
  for (Index passed_over = 0; passed_over < writes && !left.empty(); ++passed_over) {
    const Field right = passed_over == 0 ? last : outcome(test, passed_over, {});
    for (int replay = 0; replay <= replays && !left.empty(); ++replay) {
      const Field moved = replay == 0 ? right : outcome(test, passed_over, Perturbation(Perturbation::spread, replay));
      std::erase_if(left, [&](Index i) {
        // What is out of range is left to the rule and its excuses.
        return !is_finite(got(i)) || !(modulus(right[i]) <= largest_finite(dtype)) ||
               distance(got(i), right[i]) <= allowed(right[i], distance(moved[i], right[i]));
      });
    }
    for (const Index i : left) is_contested[i] = is_contested[i] || right[i] != last[i];
  }
  const auto stray = std::ranges::find_if(left, [&](Index i) { return is_contested[i]; });
  if (stray == left.end()) return std::nullopt;
  const ExtendedComplex right = last[*stray];
  return MarkedElement{*stray,
                       {Grade::wrong, right, distance(got(*stray), right), allowed(right, 0), Reason::stray_write}};
}

}  // namespace assay
