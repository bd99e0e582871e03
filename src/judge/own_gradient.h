#pragma once

#include <optional>
#include <vector>

#include "program/case.h"

namespace assay {

// A program that is one `value_and_grad` of its inputs, restated as the value and VJP of the loss.
struct GradientCase {
  Case loss;
  // Positions among the original outputs. The gradients come in the order of the inputs.
  std::optional<std::size_t> loss_output;
  std::vector<std::size_t> gradient_outputs;
};

std::optional<GradientCase> as_gradient_case(const Case& test);

}  // namespace assay
