#pragma once

#include <cstdint>
#include <vector>

#include "judge/panel.h"

namespace assay {

// Grades well-formed answers to one check by each other. Two libraries that agree outvote a third. It runs the workers
// again on perturbed inputs, to learn how far rounding moves the answer.
std::vector<Verdict> grade_by_peers(const Case& test, const std::vector<const Testimony*>& testimonies,
                                    std::uint64_t seed);

}  // namespace assay
