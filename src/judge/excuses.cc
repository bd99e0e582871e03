#include "judge/excuses.h"

#include <algorithm>
#include <numbers>

#include "reference/evaluate.h"

namespace assay {
namespace {

using Cause = Circumstances::Cause;

Problem& problem_of(const Lapse& lapse) { return lapse.reference.quantity().problem(); }
int order_of(const Lapse& lapse) { return derivative_order(lapse.reference.quantity().check()); }
bool reaches(Cause cause, const Lapse& lapse) { return lapse.circumstances.reaches(cause, lapse.element); }

ExtendedComplex confined(ExtendedComplex z, Dtype dtype) {
  const auto confine = [&](Extended x) { return std::abs(x) > largest_finite(dtype) ? x * infinity : x; };
  return {confine(z.real()), confine(z.imag())};
}

ExtendedComplex as_stored(const Lapse& lapse, const Field& replay) {
  const ExtendedComplex z = replay[lapse.entry];
  return confined(lapse.has_free_branch ? on_branch_of(lapse.mark.right, z) : z, lapse.dtype);
}

// What comes of flushing subnormal numbers, and of overflow, in the forward pass.
ExtendedComplex limited(const Lapse& lapse) { return as_stored(lapse, lapse.reference.range_replay()); }

bool departs(const Lapse& lapse, ExtendedComplex replay) {
  return !(has_nan(replay) && has_nan(lapse.mark.right)) && distance(replay, lapse.mark.right) > lapse.mark.allowed;
}

bool follows(const Lapse& lapse, ExtendedComplex replay) {
  const Extended rounding = lapse.allowance.rounding(is_finite(replay) ? std::abs(replay) : 0, 0);
  return (has_nan(lapse.got) && has_nan(replay)) ||
         distance(lapse.got, replay) <= lapse.allowance.band(lapse.mark.allowed + rounding);
}

// The textbook replays move each term of a derivative by about one epsilon.
Extended size_of_terms(const Lapse& lapse) {
  return lapse.reference.textbook_spread().deviations[lapse.entry] / lapse.allowance.epsilon();
}

// What overflows or underflows inside a derivative makes it NaN or infinite, or takes terms from it. It adds none.
bool may_have_lost_terms(const Lapse& lapse) {
  if (!is_finite(lapse.got)) return true;
  return order_of(lapse) > 0 &&
         lapse.mark.error <= std::max(std::abs(lapse.mark.right), size_of_terms(lapse)) + lapse.mark.allowed;
}

bool is_true_overflow(const Lapse& lapse) {
  const ExtendedComplex stored = confined(lapse.mark.right, lapse.dtype);
  return is_floating(lapse.dtype) && is_finite(lapse.mark.right) && !is_finite(stored) &&
         distance(lapse.got, stored) <= lapse.mark.allowed;
}

bool is_neither_finite(const Lapse& lapse) {
  const ExtendedComplex right = lapse.mark.right;
  return !is_finite(lapse.got) && (has_nan(right) || (!is_finite(right) && is_complex(lapse.dtype)));
}

bool is_declared(const Lapse& lapse) {
  return std::ranges::any_of(lapse.declarations,
                             [&](const Declaration& each) { return lapse.circumstances.reaches(each, lapse.element); });
}

// Any order of elimination is sound, and each spreads an infinity to other entries.
bool is_of_lost_member(const Lapse& lapse) {
  return lapse.member != nullptr &&
         (lapse.member->is_lost || reaches(Cause::nan_input, lapse) || reaches(Cause::infinite_input, lapse));
}

bool is_of_kinked_member(const Lapse& lapse) { return lapse.member != nullptr && lapse.member->has_kink; }

// Where infinities meet, one formula gives NaN and another the limit, as x·sigmoid(x) does at −∞.
bool is_indeterminate(const Lapse& lapse) {
  return has_nan(lapse.mark.right) && !reaches(Cause::nan_input, lapse) && reaches(Cause::infinite_input, lapse);
}

// A kernel may skip what a mask multiplies by zero.
bool skips_unused_nan(const Lapse& lapse) {
  if (!has_nan(lapse.mark.right) || !reaches(Cause::nan_input, lapse)) return false;
  return lapse.circumstances.value_without_nans(lapse.element).has_value();
}

bool is_derivative_at_infinity(const Lapse& lapse) {
  if (lapse.circumstances.varies_nonfinite_input(lapse.element)) return true;
  // Every derivative of an elementwise program but its gradient moves all the operands of an element at once.
  const Check check = lapse.reference.quantity().check();
  return direction_order(check) > 0 && !problem_of(lapse).mixes_elements() && reaches(Cause::infinite_input, lapse);
}

bool takes_subnormal_for_zero(const Lapse& lapse) {
  return reaches(Cause::subnormal_input, lapse) && departs(lapse, limited(lapse)) && follows(lapse, limited(lapse));
}

// A library that takes the input for zero may stand on a kink or a pole there.
bool is_derivative_at_subnormal(const Lapse& lapse) {
  return order_of(lapse) > 0 && reaches(Cause::subnormal_input, lapse) &&
         (!is_finite(lapse.got) || departs(lapse, limited(lapse)));
}

bool is_near_singular_point(const Lapse& lapse) {
  const Problem& problem = problem_of(lapse);
  // A lone op's operands are exact, so there rounding cannot carry them to a pole.
  if (!problem.factorises() && problem.is_single_op()) return false;
  const Spread& spread = lapse.reference.full_spread();
  const Extended moved = lapse.allowance.rounding(0, spread.deviations[lapse.entry]);
  // Where rounding can change a whole matrix, the replays no longer bound what else it can do.
  if (lapse.member != nullptr && lapse.member->largest > 0 && moved >= lapse.member->largest &&
      lapse.mark.error * std::sqrt(lapse.allowance.epsilon()) <= moved)
    return true;
  const Extended size = std::abs(lapse.mark.right);
  return !(is_finite(lapse.got) && is_finite(lapse.mark.right)) &&
         (spread.fragile[lapse.entry] || (size > 0 && moved >= size));
}

bool meets_exact_zero(const Lapse& lapse) {
  const Problem& problem = problem_of(lapse);
  if (order_of(lapse) > 0 || problem.is_single_op() || has_own_gradient(problem.test().program)) return false;
  const ExtendedComplex snapped = as_stored(lapse, lapse.reference.snap_replay());
  return departs(lapse, snapped) && (follows(lapse, snapped) || (!is_finite(snapped) && !is_finite(lapse.got)));
}

bool may_overflow(const Lapse& lapse) {
  return largest_part(lapse.mark.right) + lapse.mark.allowed > largest_finite(lapse.dtype);
}

bool overflows_integer(const Lapse& lapse) { return !is_floating(lapse.dtype) && may_overflow(lapse); }

bool leaves_range(const Lapse& lapse) {
  const ExtendedComplex replay = limited(lapse);
  if (has_nan(lapse.mark.right)) return departs(lapse, replay) && follows(lapse, replay);
  const bool is_at_edge = is_finite(lapse.mark.right) && !problem_of(lapse).is_exact() && may_overflow(lapse);
  if (!departs(lapse, replay) && !is_at_edge) return false;
  return follows(lapse, replay) || follows(lapse, lapse.mark.right) || may_have_lost_terms(lapse);
}

// A fused kernel may move a factor of the program from before a sum to after it. It may also take a row that overflowed
// for one that is masked, and give zeros.
bool overflows_when_fused(const Lapse& lapse) {
  const Problem& problem = problem_of(lapse);
  if (problem.is_single_op() || !problem.mixes_elements() || has_nan(lapse.mark.right)) return false;
  if (is_finite(lapse.got) && lapse.got != ExtendedComplex()) return false;
  return reaches(Cause::huge_input, lapse) || (is_finite(lapse.mark.right) && !is_finite(limited(lapse)));
}

bool overflows_backward(const Lapse& lapse) {
  if (order_of(lapse) == 0) return false;
  // Partial sums reach a few times the root of the terms' squares.
  if (!is_finite(lapse.got) && 4 * size_of_terms(lapse) > largest_finite(lapse.dtype)) return true;
  return may_have_lost_terms(lapse) && (reaches(Cause::extreme_power, lapse) || reaches(Cause::steep, lapse));
}

// At a kink every rule picks some finite slope, so a kink excuses no NaN.
bool breaks_chain_rule(const Lapse& lapse) {
  if (reaches(Cause::pole, lapse)) return true;
  if (!is_finite(lapse.got) || !reaches(Cause::kink, lapse)) return false;
  const Problem& problem = problem_of(lapse);
  // Along a direction in many operands, a sound rule's slope need not lie between the two sides'.
  const bool is_between = is_gradient(lapse.reference.quantity().check()) ||
                          (!problem.mixes_elements() && problem.test().inputs.size() <= 2);
  return !problem.is_single_op() || !is_between || !lapse.mark.is_kink;
}

constexpr auto excuses = std::to_array<Excuse>({
    {Reason::true_overflow, Grade::ok, is_true_overflow},
    {Reason::neither_finite, Grade::undecided, is_neither_finite},
    {Reason::declared, Grade::undecided, is_declared},
    {Reason::lost_member, Grade::undecided, is_of_lost_member},
    {Reason::kinked_member, Grade::undecided, is_of_kinked_member},
    {Reason::indeterminate, Grade::undecided, is_indeterminate},
    {Reason::unused_nan, Grade::undecided, skips_unused_nan},
    {Reason::infinite_input, Grade::undecided, is_derivative_at_infinity},
    {Reason::flushed_input, Grade::ok, takes_subnormal_for_zero},
    {Reason::subnormal_input, Grade::undecided, is_derivative_at_subnormal},
    {Reason::singular, Grade::undecided, is_near_singular_point},
    {Reason::exact_zero, Grade::undecided, meets_exact_zero},
    {Reason::integer_overflow, Grade::undecided, overflows_integer},
    {Reason::range, Grade::undecided, leaves_range},
    {Reason::fused_overflow, Grade::undecided, overflows_when_fused},
    {Reason::backward_overflow, Grade::undecided, overflows_backward},
    {Reason::chain_rule, Grade::undecided, breaks_chain_rule},
});

}  // namespace

std::span<const Excuse> excuse_table() { return excuses; }

const Excuse* excuse_for(const Lapse& lapse) {
  const auto* found = std::ranges::find_if(excuses, [&](const Excuse& excuse) { return excuse.applies(lapse); });
  return found == excuses.end() ? nullptr : found;
}

ExtendedComplex on_branch_of(ExtendedComplex model, ExtendedComplex z) {
  constexpr Extended turn = 2 * std::numbers::pi_v<Extended>;
  if (!is_finite(model) || !is_finite(z)) return z;
  return {z.real(), z.imag() + turn * std::round((model.imag() - z.imag()) / turn)};
}

}  // namespace assay
