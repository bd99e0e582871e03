#include "judge/ties.h"

#include <algorithm>

#include "judge/allowance.h"
#include "reference/dependence.h"
#include "reference/wide_reference.h"

namespace assay {
namespace {

bool is_lone_extreme(const Problem& problem) {
  return problem.is_single_op() && uses_op(problem.test().program, &Op::shares_ties);
}

struct Total {
  Extended value = 0;
  Extended magnitude = 0;
};

// What the gradient's elements add up to. Moving all operands by one amount keeps their ties, so that direction has a
// derivative. Nothing where an operand is tied with a constant.
std::optional<Total> total_gradient(Case test, double work_limit) {
  for (std::optional<Tensor>& direction : test.direction) {
    for (Index i = 0; direction && i < direction->size(); ++i) direction->set(i, 1);
  }
  Problem problem(test, false);
  WideReference reference(problem, Check::jvp, work_limit);
  const Truth& truth = reference.truth();
  Total total;
  std::size_t entry = 0;
  for (const std::optional<Tensor>& cotangent : test.cotangent) {
    for (Index i = 0; cotangent && i < cotangent->size(); ++i, ++entry) {
      if (truth.certainties[entry] != Certainty::settled) return std::nullopt;
      const Extended term = (std::conj(ExtendedComplex(cotangent->at(i))) * truth.values[entry]).real();
      total = {total.value + term, total.magnitude + std::abs(term)};
    }
  }
  return total;
}

// The operands that some results read together, and how their gradient differs from the fast tier's sharing.
struct Balance {
  double surplus = 0;
  double cotangent = 0;
  Index results = 0;
  double largest_difference = 0;
  Index element = 0;
};

}  // namespace

void test_ties(const Problem& problem, const Field& got, std::vector<Mark>& marks, double work_limit) {
  const auto first = std::ranges::find_if(marks, &Mark::is_kink);
  const auto is_plain = [](const Mark& mark) { return mark.grade == Grade::ok && mark.reason == Reason::none; };
  if (first == marks.end() || !is_lone_extreme(problem) || !std::ranges::all_of(marks, is_plain)) return;
  std::optional<Total> rest = total_gradient(problem.test(), work_limit);
  if (!rest) return;
  const Dtype dtype = coarsest_dtype(problem.test().program);
  Extended shared = 0;
  for (std::size_t i = 0; i < marks.size(); ++i) {
    rest->value -= (marks[i].is_kink ? got[i] : marks[i].right).real();
    rest->magnitude += std::abs(marks[i].right);
    if (marks[i].is_kink)
      shared += std::abs(got[i]) + std::abs(marks[i].right) + smallest_normal(dtype) / epsilon(dtype);
  }
  // The truths of all the other elements are settled to well under a thousandth of a rounding.
  const Allowance allowance(dtype, 1);
  const Extended allowed = allowance.band(allowance.rounding(shared + rest->magnitude / 1024, 0));
  if (!std::isfinite(rest->value) || std::abs(rest->value) <= allowed) return;
  *first = {Grade::wrong, got[first - marks.begin()] + rest->value, std::abs(rest->value), allowed,
            Reason::unbalanced_tie};
}

std::optional<std::vector<Tensor>> with_ties_in_order(const Case& test, const std::vector<Tensor>& outputs) {
  const Function& entry = test.program.entry();
  std::optional<std::vector<Tensor>> ordered;
  for (const Node& node : entry.nodes) {
    for (std::size_t k = 0; k < outputs.size(); ++k) {
      if (entry.outputs[k] != node.out.back() || !ranks_an_input(entry, node)) continue;
      if (!ordered) ordered = outputs;
      // A library that takes subnormal numbers for zero sees them as tied.
      Tensor ranked = test.inputs[node.in[0]];
      for (Index i = 0; is_floating(ranked.dtype()) && i < ranked.size(); ++i) {
        if (std::abs(ranked.at(i)) < smallest_normal(accumulator_dtype(ranked.dtype()))) ranked.set(i, 0);
      }
      node.op->order_ties(node.attrs, ranked, (*ordered)[k]);
    }
  }
  return ordered;
}

std::optional<MarkedElement> unbalanced_tie(const FastAnswer& answer, const std::vector<const Tensor*>& got) {
  Problem& problem = answer.problem();
  const Case& test = problem.test();
  if (answer.check() != Check::vjp || !answer.has_met_tie() || !is_lone_extreme(problem)) return std::nullopt;
  // A share that goes to a constant or a fixed input is not seen.
  const bool reads_only_inputs = test.program.functions.size() == 1 && test.program.entry().nodes.size() == 1;
  if (!reads_only_inputs || got.size() < test.inputs.size()) return std::nullopt;
  const Indices& starts = answer.starts();
  std::vector<Indices> members(got.size());
  for (std::size_t k = 0; k < got.size(); ++k)
    members[k] = mapped(counting(got[k]->size()), [&](Index i) { return starts[k] + i; });
  Groups groups(starts.back());
  Linking linking{problem.plan(), groups};
  const std::vector<Indices> outputs = walk(problem.plan(), problem.plan().entry(), std::move(members), linking);

  std::vector<Balance> balances(starts.back());
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    const std::optional<Tensor>& cotangent = test.cotangent[k];
    for (Index i = 0; cotangent && i < cotangent->size(); ++i) {
      Balance& balance = balances[groups.root(outputs[k][i])];
      balance.cotangent += std::abs(cotangent->at(i));
      ++balance.results;
    }
  }
  for (std::size_t k = 0; k < got.size(); ++k) {
    for (Index i = 0; i < got[k]->size(); ++i) {
      Balance& balance = balances[groups.root(starts[k] + i)];
      const double difference = got[k]->at(i).real() - parts_of(answer.truth()[k])[i];
      const double input = test.inputs[k].at(i).real();
      // Libraries differ on the gradient at a NaN, and on an infinite operand that gets a share.
      balance.surplus += std::isnan(input) || (std::isinf(input) && difference != 0) ? not_a_number : difference;
      if (std::abs(difference) <= balance.largest_difference) continue;
      balance.largest_difference = std::abs(difference);
      balance.element = starts[k] + i;
    }
  }
  const Dtype dtype = coarsest_dtype(test.program);
  const Allowance allowance(dtype, 1);
  for (const Balance& balance : balances) {
    if (balance.surplus == 0 || !std::isfinite(balance.surplus)) continue;
    // The gradient by a broadcast operand is a sum, which may lose a rounding for each of its terms.
    const double size =
        balance.cotangent * static_cast<double>(balance.results) + smallest_normal(dtype) / epsilon(dtype);
    const Extended allowed = allowance.band(allowance.rounding(size, 0));
    if (std::abs(balance.surplus) <= allowed) continue;
    const std::size_t slot = slot_holding(starts, balance.element);
    const double right = got[slot]->at(balance.element - starts[slot]).real() - balance.surplus;
    return MarkedElement{balance.element,
                         {Grade::wrong, right, std::abs(balance.surplus), allowed, Reason::unbalanced_tie}};
  }
  return std::nullopt;
}

}  // namespace assay
