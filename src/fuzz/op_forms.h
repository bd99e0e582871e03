#pragma once

#include <vector>

#include "fuzz/form.h"

namespace assay {

// A form, and inputs that fit it.
struct Sketch {
  Form form;
  std::vector<Tensor> inputs;
};

// One use of the op, with drawn shapes and attributes. Its floating inputs are still zero. The op may reject it, and
// then the caller draws again.
Sketch op_sketch(const Op& op, Dtype dtype, Sizes& sizes);

// The call that a kernel is held to. Attributes that are not given have their defaults.
Call kernel_call(const Op& op, Attrs attrs);
// Throws an InputError for an op whose masks or indices do not fit the shapes.
std::vector<Tensor> inputs_for(const Call& call, Dtype dtype, const std::vector<Shape>& shapes, Random& random);

}  // namespace assay
