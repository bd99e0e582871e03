#pragma once

#include <optional>
#include <vector>

#include "judge/verdict.h"
#include "reference/problem.h"

namespace assay {

// A quick way to `ok` for one large real output of a narrow dtype: in the float64 tier, and without a mark for each
// element, it finds every error so small that they pass together too. Nothing where the whole rule has to decide.
std::optional<Verdict> screened(Problem& problem, const std::vector<Tensor>& tensors);

}  // namespace assay
