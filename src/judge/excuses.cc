#include "judge/excuses.h"

#include <algorithm>
#include <numbers>

#include "judge/standardising.h"
#include "reference/evaluate.h"

namespace assay {
namespace {

using Cause = Circumstances::Cause;

Problem& problem_of(const Deviation& deviation) { return deviation.reference.problem(); }
int order_of(const Deviation& deviation) { return derivative_order(deviation.reference.check()); }
bool reaches(Cause cause, const Deviation& deviation) {
  return deviation.circumstances.reaches(cause, deviation.element);
}

ExtendedComplex confined(ExtendedComplex z, Dtype dtype) {
  const auto confine = [&](Extended x) { return std::abs(x) > largest_finite(dtype) ? x * infinity : x; };
  return {confine(z.real()), confine(z.imag())};
}

ExtendedComplex as_stored(const Deviation& deviation, const Field& replay) {
  const ExtendedComplex z = replay[deviation.entry];
  return confined(deviation.has_free_branch ? on_branch_of(deviation.mark.right, z) : z, deviation.dtype);
}

// The entry as it comes out if the forward pass flushes subnormal numbers and overflows.
ExtendedComplex limited(const Deviation& deviation) { return as_stored(deviation, deviation.reference.range_replay()); }

bool departs(const Deviation& deviation, ExtendedComplex replay) {
  return !(has_nan(replay) && has_nan(deviation.mark.right)) &&
         distance(replay, deviation.mark.right) > deviation.mark.allowed;
}

bool follows(const Deviation& deviation, ExtendedComplex replay) {
  const Extended rounding = deviation.allowance.rounding(is_finite(replay) ? std::abs(replay) : 0, 0);
  return (has_nan(deviation.got) && has_nan(replay)) ||
         distance(deviation.got, replay) <= deviation.allowance.band(deviation.mark.allowed + rounding);
}

// Estimates the size of a derivative's terms, each of which the textbook replays move by about one epsilon.
Extended size_of_terms(const Deviation& deviation) {
  return deviation.reference.textbook_spread().deviations[deviation.entry] / deviation.allowance.epsilon();
}

// Overflow or underflow inside a derivative makes it NaN or infinite, or drops some of its terms. It never adds any.
bool may_have_lost_terms(const Deviation& deviation) {
  if (!is_finite(deviation.got)) return true;
  return order_of(deviation) > 0 &&
         deviation.mark.error <=
             std::max(std::abs(deviation.mark.right), size_of_terms(deviation)) + deviation.mark.allowed;
}

bool is_true_overflow(const Deviation& deviation) {
  const ExtendedComplex stored = confined(deviation.mark.right, deviation.dtype);
  return is_floating(deviation.dtype) && is_finite(deviation.mark.right) && !is_finite(stored) &&
         distance(deviation.got, stored) <= deviation.mark.allowed;
}

bool is_neither_finite(const Deviation& deviation) {
  const ExtendedComplex right = deviation.mark.right;
  return !is_finite(deviation.got) && (has_nan(right) || (!is_finite(right) && is_complex(deviation.dtype)));
}

bool is_declared(const Deviation& deviation) {
  return std::ranges::any_of(deviation.declarations, [&](const Declaration& each) {
    return deviation.circumstances.reaches(each, deviation.element);
  });
}

// Any order of elimination is sound, and each spreads an infinity to other entries.
bool is_of_lost_member(const Deviation& deviation) {
  return deviation.member != nullptr && (deviation.member->is_lost || reaches(Cause::nan_input, deviation) ||
                                         reaches(Cause::infinite_input, deviation));
}

bool is_of_kinked_member(const Deviation& deviation) {
  return deviation.member != nullptr && deviation.member->has_kink;
}

// A row of attention that is all masked is NaN by the formula, and zeros in PyTorch's own kernel.
bool is_of_masked_row(const Deviation& deviation) {
  const Program& program = problem_of(deviation).test().program;
  return has_nan(deviation.mark.right) && deviation.got == ExtendedComplex() && uses_op(program, &Op::gives_weights) &&
         uses_op(program, [](const Op& op) { return op.kind == OpKind::contraction; }) &&
         !reaches(Cause::nan_input, deviation);
}

// Where infinities meet, one formula gives NaN and another the limit, as x·sigmoid(x) does at −∞.
bool is_indeterminate(const Deviation& deviation) {
  const bool has_other_formula = has_nan(deviation.got) && problem_of(deviation).has_composite_op();
  return is_of_masked_row(deviation) ||
         ((has_nan(deviation.mark.right) || has_other_formula) && !reaches(Cause::nan_input, deviation) &&
          reaches(Cause::infinite_input, deviation));
}

// A kernel may skip what a mask multiplies by zero.
bool skips_unused_nan(const Deviation& deviation) {
  if (!has_nan(deviation.mark.right) || !reaches(Cause::nan_input, deviation)) return false;
  return deviation.circumstances.value_without_nans(deviation.element).has_value();
}

// At an infinite input, a rule may give NaN (0·∞) or skip the element and give 0. Any other number is not excused.
bool is_derivative_at_infinity(const Deviation& deviation) {
  // No step can part equal infinities, and an op that ranks them may take any.
  const auto ranks = [](const std::string& name) { return op_named(name).has_free_ties; };
  if (is_finite(deviation.got) && deviation.got != ExtendedComplex() &&
      std::ranges::none_of(ops_used(problem_of(deviation).test().program), ranks))
    return false;
  if (deviation.circumstances.varies_nonfinite_input(deviation.element)) return true;
  // Every derivative of an elementwise program but its gradient moves all the operands of an element at once.
  const Check check = deviation.reference.check();
  return direction_order(check) > 0 && !problem_of(deviation).mixes_elements() &&
         reaches(Cause::infinite_input, deviation);
}

bool takes_subnormal_for_zero(const Deviation& deviation) {
  return reaches(Cause::subnormal_input, deviation) && departs(deviation, limited(deviation)) &&
         follows(deviation, limited(deviation));
}

// A library that flushes the input to zero may land on a kink or a pole there.
bool is_derivative_at_subnormal(const Deviation& deviation) {
  return order_of(deviation) > 0 && reaches(Cause::subnormal_input, deviation) &&
         (!is_finite(deviation.got) || departs(deviation, limited(deviation)));
}

bool is_near_singular_point(const Deviation& deviation) {
  const Problem& problem = problem_of(deviation);
  // A lone op's operands are exact, so there rounding cannot carry them to a pole.
  if (!problem.factorises() && problem.is_single_op()) return false;
  const Spread& spread = deviation.reference.full_spread();
  const Extended moved = deviation.allowance.rounding(0, spread.deviations[deviation.entry]);
  // Where rounding can change a whole matrix, the replays no longer bound what else it can do.
  if (deviation.member != nullptr && deviation.member->largest > 0 && moved >= deviation.member->largest &&
      deviation.mark.error * std::sqrt(deviation.allowance.epsilon()) <= moved)
    return true;
  const Extended size = std::abs(deviation.mark.right);
  return !(is_finite(deviation.got) && is_finite(deviation.mark.right)) &&
         (spread.fragile[deviation.entry] || (size > 0 && moved >= size));
}

bool meets_exact_zero(const Deviation& deviation) {
  const Problem& problem = problem_of(deviation);
  if (order_of(deviation) > 0 || problem.is_single_op() || has_own_gradient(problem.test().program)) return false;
  const ExtendedComplex snapped = as_stored(deviation, deviation.reference.snap_replay());
  return departs(deviation, snapped) &&
         (follows(deviation, snapped) || (!is_finite(snapped) && !is_finite(deviation.got)));
}

// Either side of a cut gives a number.
bool takes_other_branch(const Deviation& deviation) {
  return is_finite(deviation.got) && !problem_of(deviation).is_single_op() && reaches(Cause::branch_cut, deviation);
}

bool may_overflow(const Deviation& deviation) {
  return largest_part(deviation.mark.right) + deviation.mark.allowed > largest_finite(deviation.dtype);
}

// Whether a conversion could have made the answer of a number up to `reach` from the truth that its dtype lacks.
bool may_have_wrapped(const Deviation& deviation, Extended reach) {
  const Extended right = deviation.mark.right.real();
  const Extended lowest = lowest_finite(deviation.dtype);
  const Extended largest = largest_finite(deviation.dtype);
  if (right + reach <= largest && right - reach >= lowest) return false;
  return !is_finite(deviation.got) || (lowest < 0 && deviation.got.real() <= lowest) ||
         std::abs(deviation.mark.error - (largest - lowest + 1)) <= reach;
}

bool overflows_integer(const Deviation& deviation) {
  if (is_floating(deviation.dtype)) return false;
  const Extended right = deviation.mark.right.real();
  if (has_nan(deviation.mark.right) || right > largest_finite(deviation.dtype) ||
      right < lowest_finite(deviation.dtype))
    return true;
  if (!is_integer(deviation.dtype) && !is_float8(deviation.dtype)) return false;
  if (may_have_wrapped(deviation, deviation.mark.allowed)) return true;
  if (is_finite(deviation.reference.range_replay()[deviation.entry])) return false;
  // An infinity becomes an end of the range or zero. A subnormal divisor that is not flushed can be off by half.
  const Extended got = deviation.got.real();
  const Extended reach = std::abs(right) + 1;
  return got == 0 || got <= lowest_finite(deviation.dtype) || got >= largest_finite(deviation.dtype) ||
         deviation.mark.error <= reach || may_have_wrapped(deviation, reach);
}

bool leaves_range(const Deviation& deviation) {
  const ExtendedComplex replay = limited(deviation);
  if (has_nan(deviation.mark.right)) return departs(deviation, replay) && follows(deviation, replay);
  // The whole row is spoilt, also where its right result is near the zero that the replay gives.
  if (!is_finite(deviation.got) && reaches(Cause::huge_row, deviation)) return true;
  const bool is_at_edge = is_floating(deviation.dtype) && is_finite(deviation.mark.right) &&
                          !problem_of(deviation).is_exact() && may_overflow(deviation);
  if (!departs(deviation, replay) && !is_at_edge) return false;
  return follows(deviation, replay) || follows(deviation, deviation.mark.right) || may_have_lost_terms(deviation);
}

// A fused kernel may move a factor of the program from before a sum to after it. It may also take a row that overflowed
// for one that is masked, and give zeros.
bool overflows_when_fused(const Deviation& deviation) {
  if (!problem_of(deviation).has_fusable_reduction() || has_nan(deviation.mark.right)) return false;
  // Where a layer norm's squares overflow, it gives zeros or NaN, and later ops make any number of those.
  if (is_finite(deviation.got) && deviation.got != ExtendedComplex())
    return standardises(problem_of(deviation).test().program) && reaches(Cause::huge_input, deviation);
  return reaches(Cause::huge_input, deviation) || (is_finite(deviation.mark.right) && !is_finite(limited(deviation)));
}

bool overflows_backward(const Deviation& deviation) {
  if (order_of(deviation) == 0) return false;
  // Partial sums reach a few times the root of the terms' squares.
  if (!is_finite(deviation.got) && 4 * size_of_terms(deviation) > largest_finite(deviation.dtype)) return true;
  return may_have_lost_terms(deviation) &&
         (reaches(Cause::extreme_power, deviation) || reaches(Cause::steep, deviation));
}

// At a kink every rule picks some finite slope, so a kink excuses no NaN.
bool breaks_chain_rule(const Deviation& deviation) {
  if (reaches(Cause::pole, deviation)) return true;
  if (!is_finite(deviation.got) || !reaches(Cause::kink, deviation)) return false;
  const Problem& problem = problem_of(deviation);
  // Along a direction in many operands, a sound rule's slope need not lie between the two one-sided slopes.
  const bool is_between =
      is_gradient(deviation.reference.check()) || (!problem.mixes_elements() && problem.test().inputs.size() <= 2);
  return !problem.is_single_op() || !is_between || !deviation.mark.is_kink;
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
    {Reason::exact_zero, Grade::undecided, takes_other_branch},
    {Reason::integer_overflow, Grade::undecided, overflows_integer},
    {Reason::range, Grade::undecided, leaves_range},
    {Reason::fused_overflow, Grade::undecided, overflows_when_fused},
    {Reason::backward_overflow, Grade::undecided, overflows_backward},
    {Reason::chain_rule, Grade::undecided, breaks_chain_rule},
});

}  // namespace

std::span<const Excuse> excuse_table() { return excuses; }

const Excuse* excuse_for(const Deviation& deviation) {
  const auto* found = std::ranges::find_if(excuses, [&](const Excuse& excuse) { return excuse.applies(deviation); });
  return found == excuses.end() ? nullptr : found;
}

ExtendedComplex on_branch_of(ExtendedComplex model, ExtendedComplex z) {
  constexpr Extended turn = 2 * std::numbers::pi_v<Extended>;
  if (!is_finite(model) || !is_finite(z)) return z;
  return {z.real(), z.imag() + turn * std::round((model.imag() - z.imag()) / turn)};
}

}  // namespace assay
