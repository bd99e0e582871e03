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
// carry it across, and an answer that is off by one would pass. For any other number, random errors can all miss a jump
// that a library's rounding crosses.
struct JumpFeeder {
  enum Kind : std::uint8_t { whole_element, whole_sum, fraction };

  Kind kind;
  Dtype dtype;

  // Takes the place of `step.run` in a replay with random errors.
  template <Real R>
  std::vector<Array<R>> run(const Step& step, const Operands<R>& operands, Perturbation& perturbation) const {
    constexpr double leaning_roundings = 4;
    Perturbation none;
    std::vector<Array<R>> results = step.run(operands, kind == whole_element ? none : perturbation);
    const double lean = 1 + perturbation.side() * leaning_roundings * epsilon(dtype);
    const double most_exact = 2 / epsilon(dtype);
    for (R& x : std::get<Dense<R>>(results[0]).data) {
      if (kind == whole_element) {
        // Each element draws an error, needed or not, so that later draws do not depend on the data.
        R rounded = x;
        perturbation.round(rounded, dtype);
        if (abs(x) > most_exact) x = rounded;
      }
      // A whole number keeps an error of over one half, since its dtype then cannot hold it.
      x = kind == fraction ? x * lean : nearbyint(x);
    }
    return results;
  }
};

std::map<const Node*, JumpFeeder> jump_feeders(const Function& function);

}  // namespace assay
