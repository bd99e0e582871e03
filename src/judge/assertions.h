#pragma once

#include <complex>
#include <vector>

#include "judge/answer.h"
#include "program/case.h"

namespace assay {

// What a test that knows nothing of assay can require of one element, or of a kernel's conduct.
struct Assertion {
  // For `input_kept`, `result` is the position of an input.
  enum Kind : std::uint8_t { near, nan, dtype, input_kept };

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
  Kind kind = near;
  Dtype right_dtype = Dtype::float64;
};

// A few, starting with those that the answer breaks worst. It may have no tensors. An element that any sound answer may
// get wrong has none, and nor has a case too large for the wide tier. Only those of the kind `near` may be unbroken.
std::vector<Assertion> assertions_for(const Case& test, Check check, const Answer& answer);

}  // namespace assay
