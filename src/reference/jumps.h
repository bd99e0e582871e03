#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "ops/kernel.h"
#include "program/program.h"

namespace assay {

// A node whose result reaches a jump, such as that of `round` or of a conversion to an integer. Random errors alone
// would misjudge which of its elements can cross the jump.
//
// A count or a rounded number is whole in any sound implementation, and so sits right on a jump. The least error would
// carry it across, and an answer that is off by one would pass. For a fraction, random errors can all miss a jump that
// a library's rounding crosses.
struct JumpFeeder {
  enum Kind : std::uint8_t { exact, whole_element, whole_sum, fraction };

  Kind kind = exact;
  Dtype dtype = Dtype::float64;
  // It tells the fractions of one function apart.
  std::uint64_t ordinal = 0;

  // Takes the place of `step.run` in a replay with random errors.
  template <Real R>
  std::vector<Array<R>> run(const Step& step, const Operands<R>& operands, Perturbation& perturbation) const;
};

std::map<const Node*, JumpFeeder> jump_feeders(const Function& function);

// Whether that replay of a program with fractions has no random errors. An error that two fractions share, as from
// one scale, would move both away from the jumps that they lie at.
bool only_leans(std::uint64_t replay);

}  // namespace assay
