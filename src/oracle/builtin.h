#pragma once

#include <string>
#include <vector>

#include "program/op_case.h"

namespace assay {

// Which built-in cases to make.
struct Breadth {
  std::vector<Dtype> dtypes;
  std::vector<Check> checks;
  // Of each op.
  std::size_t most_examples = std::numeric_limits<std::size_t>::max();
};

struct BuiltinCases {
  std::vector<Case> cases;
  // What each one tests.
  std::vector<std::pair<const Op*, Dtype>> origins;
};

// A complex number is not converted to a real one.
bool takes_dtype(const Example& example, Dtype dtype);

// Each op's examples on ordinary inputs, in each dtype that it takes. An op with a gauge has one case for its raw
// factors, and one for the derivatives of what is invariant.
BuiltinCases builtin_cases(const std::vector<const Op*>& ops, const Breadth& breadth, std::uint64_t seed);

}  // namespace assay
