#pragma once

#include <string>

#include "reference/causes.h"

namespace assay {

// Where an op inside a program is not smooth, even if the program as a whole has a derivative.
struct Singularities {
  // The one-sided first derivatives are finite and differ, as in `relu(x) - relu(-x)` at zero.
  Causes kinks;
  // Anything worse, such as a NaN in the branch that `where` drops.
  Causes poles;
  // The slope is so large that a product of such slopes can leave the dtype's range. Empty for a lone op.
  Causes steep;
  // The first kink or pole found, in words.
  std::string description;
};

// Tests each op at its own operands, to the order that the check and any `value_and_grad` around the op need.
Singularities find_singularities(Problem& problem, Check check);

}  // namespace assay
