#pragma once

#include <optional>
#include <vector>

#include "fuzz/form.h"

namespace assay {

// A form, and inputs that fit it. The floating ones are still zero.
struct Sketch {
  Form form;
  std::vector<Tensor> inputs;
};

// One use of the op, with drawn shapes and attributes. The op may reject it, and then the caller draws again.
Sketch op_sketch(const Op& op, Dtype dtype, Sizes& sizes);

// The call that a kernel of that many operands is held to. Attributes that are not given have their defaults.
Call kernel_call(const Op& op, Attrs attrs);
// What such a kernel takes unless its user says otherwise: no empty axis and no broadcast.
ShapeSpec kernel_shapes(const Op& op, std::optional<int> operands);
// Throws an InputError for an op whose masks or indices do not fit the shapes.
std::vector<Tensor> inputs_for(const Call& call, Dtype dtype, const std::vector<Shape>& shapes, Random& random);

}  // namespace assay
