#pragma once

#include <optional>
#include <vector>

#include "judge/allowance.h"
#include "reference/arrays.h"

namespace assay {

// One element's error, beside the standard deviation of what rounding does to it.
struct Deviate {
  Index entry;
  ExtendedComplex right;
  Extended error;
  Extended deviation;
};

// Many small errors that each pass are a fault together. If these are, gives their root mean square in standard
// deviations, and the most that a sound answer reaches.
struct Excess {
  Extended size;
  Extended limit;
};
std::optional<Excess> excess_of(const std::vector<Deviate>& deviates, const Allowance& allowance);

}  // namespace assay
