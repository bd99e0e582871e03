#include "judge/reason.h"

#include <algorithm>
#include <array>

#include "base/error.h"

namespace assay {
namespace {

struct Wording {
  Reason reason;
  std::string_view name;
  std::string_view sentence;
};

constexpr auto wordings = std::to_array<Wording>({
    {Reason::none, "none", ""},
    {Reason::nothing_to_differentiate, "nothing_to_differentiate", "there is nothing to differentiate"},
    {Reason::no_elements, "no_elements", "there are no elements"},
    {Reason::crashed, "crashed", ""},
    {Reason::timed_out, "timed_out", ""},
    {Reason::wrong_shape, "wrong_shape", ""},
    {Reason::declined_sound_input, "declined_sound_input", "the library declined a well-conditioned input"},
    {Reason::changed_input, "changed_input", "it changed an input"},
    {Reason::wrong_dtype, "wrong_dtype", "it returned the wrong dtype"},
    {Reason::not_repeatable, "not_repeatable", "it is not repeatable"},
    {Reason::stale_input, "stale_input", "it missed a change made in place to an input"},
    {Reason::shared_state, "shared_state", "a call on other inputs spoils the call before it"},
    {Reason::wrong_when_tracked, "wrong_when_tracked", "its value is off when its inputs need gradients"},
    {Reason::wrong_when_frozen, "wrong_when_frozen", "a gradient is off when the other inputs need none"},
    {Reason::unwritten_output, "unwritten_output", "it left output unwritten"},
    {Reason::swallowed_nan, "swallowed_nan", "it swallowed a NaN"},
    {Reason::whole_tensor, "whole_tensor", "the errors are too large together"},
    {Reason::wrong_scale, "wrong_scale", "the tensor as a whole is too large or too small"},
    {Reason::outside_kink, "outside_kink", "at a kink, it is not between the one-sided derivatives"},
    {Reason::unbalanced_tie, "unbalanced_tie", "the shares of tied operands do not add up to the whole gradient"},
    {Reason::stray_write, "stray_write", "several writes meet there, and the result is none of them"},
    {Reason::ratio, "ratio", ""},
    {Reason::unsettled, "unsettled", "no two precisions agree"},
    {Reason::no_derivative, "no_derivative", "there is no derivative here"},
    {Reason::gauge, "gauge", "it depends on a factorisation's choice of signs, phases or bases"},
    {Reason::too_large, "too_large", "too large for the reference"},
    {Reason::too_little_signal, "too_little_signal", "an answer of zeros would pass too"},
    {Reason::peers_disagree, "peers_disagree", "too large for the reference, and no third library settles it"},
    {Reason::true_overflow, "true_overflow", "the true answer overflows its dtype"},
    {Reason::indeterminate, "indeterminate", "infinities meet, and a formula may give NaN or the limit"},
    {Reason::unused_nan, "unused_nan", "the result is the same with any number in place of the NaN"},
    {Reason::infinite_input, "infinite_input", "there is no derivative by an input that is not finite"},
    {Reason::flushed_input, "flushed_input", "it takes a subnormal input for zero, as a library may"},
    {Reason::exact_zero, "exact_zero", "it depends on a number that is zero to within rounding"},
    {Reason::neither_finite, "neither_finite", "neither is finite"},
    {Reason::declared, "declared", "the library documents this"},
    {Reason::lost_member, "lost_member", "part of this matrix's result is not finite"},
    {Reason::kinked_member, "kinked_member", "part of this matrix's result has no derivative"},
    {Reason::singular, "singular", "a singular point lies within rounding"},
    {Reason::subnormal_input, "subnormal_input", "an input is subnormal, and a library may take it for zero"},
    {Reason::integer_overflow, "integer_overflow",
     "the result overflows its dtype, or the 53 bits in which assay holds an integer"},
    {Reason::range, "range", "the dtype's range is exceeded on the way"},
    {Reason::fused_overflow, "fused_overflow", "a sum that is scaled afterwards exceeds the dtype's range"},
    {Reason::backward_overflow, "backward_overflow", "the terms of the derivative exceed the dtype's range"},
    {Reason::chain_rule, "chain_rule", "the chain rule does not apply"},
    {Reason::declined, "declined", "the library declined"},
});

const Wording& wording_of(Reason reason) { return *std::ranges::find(wordings, reason, &Wording::reason); }

}  // namespace

std::string_view name_of(Reason reason) { return wording_of(reason).name; }

Reason parse_reason(std::string_view name) {
  const auto* found = std::ranges::find(wordings, name, &Wording::name);
  if (found == wordings.end()) throw InputError("unknown reason '{}'", name);
  return found->reason;
}

std::string_view sentence_of(Reason reason) { return wording_of(reason).sentence; }

}  // namespace assay
