#pragma once

#include <optional>
#include <vector>

#include "judge/marks.h"
#include "reference/problem.h"

namespace assay {

// Zero for a program that has no write such as `scatter`.
Index most_writes_to_a_place(Problem& problem);

// Of several writes to one place any may win, so the replays allow all that lies around them. This gives an element of
// the outputs that is near no single write. It sees only those that no later op mixes with other written elements.
std::optional<MarkedElement> stray_write(Problem& problem, const std::vector<Tensor>& outputs);

}  // namespace assay
