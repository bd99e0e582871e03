#pragma once

#include <string>
#include <vector>

#include "base/json_fwd.h"
#include "reference/problem.h"
#include "reference/settle.h"

namespace assay {

// One true tensor, in decimal.
struct DecimalTensor {
  Slot slot;
  // One string for each element, or two if it is complex. "nan" where the element is not settled.
  std::vector<std::string> parts;
  std::vector<Certainty> certainties;
};

// The true answer to a check, good to 25 digits of its largest element or better.
// Throws a RunError if that would take more multiply-adds than the limit.
std::vector<DecimalTensor> true_digits(Problem& problem, Check check, double work_limit);

// By name: {"dtype", "shape", "data"}, and "undecided" where some element is.
Json decimals_json(const std::vector<DecimalTensor>& tensors);

std::string_view describe(Certainty certainty);

}  // namespace assay
