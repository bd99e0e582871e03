#pragma once

#include <string>
#include <vector>

#include "reference/problem.h"

namespace assay {

// Where the chain rule does not apply, even if the program as a whole has a derivative: `relu(x) - relu(-x)` at zero,
// or a NaN in the branch that `where` drops.
struct Singularities {
  // For each element of the check's tensors.
  std::vector<bool> reached;
  // The first one found, in words.
  std::string cause;
};

// Tests each op at its own operands, to the order that the check and any `value_and_grad` around the op need.
Singularities find_singularities(Problem& problem, Check check);

}  // namespace assay
