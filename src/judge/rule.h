#pragma once

#include <vector>

#include "judge/marks.h"
#include "reference/reference.h"

namespace assay {

// A run of entries that belong to one tensor.
struct Segment {
  Dtype dtype;
  Index size;
  // The least magnitude on which to base an entry's allowance.
  Extended least_magnitude = 0;
  // For raw factors, which are graded in another way.
  bool is_skipped = false;
};

// A complex logarithm of a sum of exponentials has no agreed branch: JAX's is the principal one, and PyTorch's is not.
bool has_free_branch(std::string_view op);

// Applies the rule of docs/grading.md to each entry. It asks the reference for no more replays than the answer needs.
std::vector<Mark> mark_entries(Reference& reference, const Field& got, const std::vector<Segment>& segments);

// Whether the truth is not zero, and yet an answer of zeros would have passed.
bool zeros_would_pass(const std::vector<Mark>& marks);

// Whether rounding can make this value infinite, NaN or meaningless, so that a library may refuse to compute it.
bool is_singular(Reference& values);

}  // namespace assay
