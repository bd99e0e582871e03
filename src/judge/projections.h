#pragma once

#include <optional>

#include "judge/marks.h"
#include "judge/options.h"
#include "reference/problem.h"

namespace assay {

// A mark, and the entry of the check's tensors that it concerns. A projection that stands for many has no entry.
struct Sighting {
  Mark mark;
  ExtendedComplex got;
  std::optional<Index> entry;
};

// Grades a gradient by a few random projections. Where one disagrees, halves it until a single element is left.
Sighting mark_by_projections(Problem& problem, Check check, const Field& got, const JudgingOptions& options);

}  // namespace assay
