#pragma once

#include <optional>
#include <vector>

#include "judge/marks.h"
#include "reference/fast_answer.h"

namespace assay {

// Fails a tensor of a 16-bit program that is too large or too small as a whole. Where rounding moves terms across a
// kink, every element is noisy enough to hide an error of several percent, but that noise hardly changes the scale.
std::optional<MarkedElement> wrong_scale(const FastAnswer& answer, const std::vector<const Tensor*>& got);

}  // namespace assay
