#include "judge/assertions.h"

#include <algorithm>

#include "judge/allowance.h"
#include "judge/factors.h"
#include "judge/judge.h"
#include "judge/rule.h"
#include "program/input_domains.h"

namespace assay {
namespace {

std::vector<Assertion> conduct_assertions(const Case& test, Check check, const Answer& answer) {
  std::vector<Assertion> broken;
  for (std::size_t k = 0; answer.watch && k < answer.watch->inputs_after.size(); ++k) {
    if (content_hash(answer.watch->inputs_after[k]) != content_hash(test.inputs.at(k)))
      broken.push_back({.result = k, .is_broken = true, .kind = Assertion::input_kept});
  }
  const std::vector<Slot> slots = slots_of(test, check);
  for (std::size_t k = 0; answer.watch && k < std::min(slots.size(), answer.tensors.size()); ++k) {
    if (const Dtype right = slots[k].type.dtype; answer.tensors[k].dtype() != right)
      broken.push_back({.result = k, .is_broken = true, .kind = Assertion::dtype, .right_dtype = right});
  }
  return broken;
}

std::vector<Assertion> element_assertions(const Case& test, Check check, const std::vector<Tensor>& answer) {
  constexpr std::size_t most = 8;
  const double work_limit = JudgingOptions().work_limit;
  Problem problem(test);
  if (problem.work() > work_limit) return {};
  WideReference reference(problem, check, settling_work_factor * work_limit);
  if (reference.quantity().work() > work_limit) return {};
  const std::vector<Slot> slots = slots_of(test, check);
  const Indices starts = starts_of(slots);
  const bool has_shapes =
      std::ranges::equal(slots, answer, {}, [](const Slot& slot) { return slot.type.shape; }, &Tensor::shape);
  const Field got = has_shapes ? comparable_field(test, check, answer) : Field();
  const Truth& truth = reference.truth();
  const Dtype coarsest = coarsest_dtype(test.program);
  const Allowance allowance(coarsest, derivative_order(check), problem.is_exact());
  const std::vector<bool> is_raw = check == Check::value ? raw_factors(test.program) : std::vector<bool>(slots.size());

  std::vector<std::pair<Extended, Assertion>> ranked;
  for (std::size_t k = 0; k < slots.size(); ++k) {
    const TensorType& type = slots[k].type;
    const auto is_known = [&](Index i) {
      return truth.certainties[i] == Certainty::settled && modulus(truth.values[i]) <= largest_finite(type.dtype);
    };
    // A factorisation's errors are in proportion to its largest entry.
    Extended scale = 0;
    for (Index i = starts[k]; problem.factorises() && i < starts[k + 1]; ++i)
      scale = std::max(scale, is_known(i) ? modulus(truth.values[i]) : 0);
    for (Index i = starts[k]; i < starts[k + 1] && type.dtype != Dtype::boolean && !is_raw[k]; ++i) {
      if (check == Check::value && has_shapes && std::isnan(std::complex<double>(truth.values[i]).real()) &&
          is_finite(got[i])) {
        // It ranks below a number that is wrong, since some NaNs need not spread.
        ranked.emplace_back(1, Assertion{.result = k,
                                         .shape = type.shape,
                                         .index = unravel(i - starts[k], type.shape),
                                         .is_broken = true,
                                         .kind = Assertion::nan});
      }
      if (!is_known(i) || reference.full_spread().fragile[i] || reference.depends_on_gauge(i)) continue;
      const Extended rounding =
          allowance.rounding(std::max(scale, modulus(truth.values[i])), reference.full_spread().deviations[i]);
      const Extended tolerance =
          allowance.band(rounding + truth.uncertainties[i], reference.textbook_spread().deviations[i]) +
          absolute_allowance(type.dtype, coarsest, derivative_order(check));
      if (!std::isfinite(static_cast<double>(tolerance))) continue;
      const Extended error = has_shapes ? distance(got[i], truth.values[i]) : infinity;
      ranked.emplace_back(
          error > 0 ? error / tolerance : 0,
          Assertion{k, type.shape, unravel(i - starts[k], type.shape),
                    is_gradient(check) && is_hermitian_input(test.program, slots[k].position),
                    std::complex<double>(truth.values[i]), static_cast<double>(tolerance), error > tolerance});
    }
  }
  std::ranges::stable_sort(ranked, std::greater(), &std::pair<Extended, Assertion>::first);
  if (!ranked.empty() && ranked[0].second.kind == Assertion::near)
    std::erase_if(ranked, [](const auto& each) { return each.second.kind == Assertion::nan; });
  ranked.resize(std::min(ranked.size(), most));
  return mapped(ranked, &std::pair<Extended, Assertion>::second);
}

}  // namespace

std::vector<Assertion> assertions_for(const Case& test, Check check, const Answer& answer) {
  std::vector<Assertion> all = conduct_assertions(test, check, answer);
  std::ranges::move(element_assertions(test, check, answer.tensors), std::back_inserter(all));
  return all;
}

}  // namespace assay
