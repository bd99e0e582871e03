#pragma once

#include <cstdint>
#include <string_view>

namespace assay {

// Why a verdict has its grade, where its evidence does not say. Code must branch on this, never on a message.
enum class Reason : std::uint8_t {
  none,

  // There was nothing to compare.
  nothing_to_differentiate,
  no_elements,

  // The subject gave no answer that can be compared.
  crashed,
  timed_out,
  wrong_shape,
  declined_sound_input,

  // A kernel misbehaved.
  changed_input,
  wrong_dtype,
  not_repeatable,
  stale_input,
  shared_state,
  wrong_when_tracked,
  wrong_when_frozen,
  unwritten_output,

  // The answer is off in a particular way.
  swallowed_nan,
  whole_tensor,
  wrong_scale,
  outside_kink,
  unbalanced_tie,
  stray_write,
  ratio,

  // The truth is not known.
  unsettled,
  no_derivative,
  gauge,
  too_large,
  too_little_signal,
  peers_disagree,  // Only stored runs have this.

  // The answer is off, and something excuses it. excuses.cc has the table.
  true_overflow,
  neither_finite,
  declared,
  lost_member,
  kinked_member,
  indeterminate,
  unused_nan,
  infinite_input,
  flushed_input,
  subnormal_input,
  singular,
  exact_zero,
  integer_overflow,
  range,
  fused_overflow,
  backward_overflow,
  chain_rule,
  declined,
};

// The name under which records store it.
std::string_view name_of(Reason reason);
// Throws an InputError for an unknown name.
Reason parse_reason(std::string_view name);

// The reason in words. Empty where a verdict's detail says it all.
std::string_view sentence_of(Reason reason);

}  // namespace assay
