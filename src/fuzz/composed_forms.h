#pragma once

#include "fuzz/op_forms.h"

namespace assay {

// Whether the op takes any floating operands, and its result is free of conventions.
bool is_composable(const Op& op);

// Two to ten ops of the pool, each on the result of the one before. Its inputs have ordinary values.
Sketch composed_sketch(const std::vector<const Op*>& pool, Dtype dtype, Random& random);

// Whether every value on the way is finite and of moderate size, and no complex branch is left to chance.
bool is_tame(const Form& form, const std::vector<Tensor>& inputs);

}  // namespace assay
