#pragma once

#include <complex>
#include <vector>

#include "program/case.h"

namespace assay {

// What a test that knows nothing of assay can require of one element.
struct Assertion {
  // The position among the check's tensors, and that tensor's shape.
  std::size_t result = 0;
  Shape shape;
  Indices index;
  // Whether it is about the mean of the element and the conjugate of its mirror image, as for a Hermitian input.
  bool is_of_hermitian_part = false;
  std::complex<double> right;
  double tolerance = 0;
  // Whether the answer that was given breaks it.
  bool is_broken = false;
};

// A few, starting with those that the answer breaks worst. It may have no tensors. An element that any sound answer may
// get wrong has none, and nor has a case too large for the wide tier.
std::vector<Assertion> assertions_for(const Case& test, Check check, const std::vector<Tensor>& answer);

}  // namespace assay
