#pragma once

#include <vector>

#include "program/op_case.h"

namespace assay {

// Which built-in cases to make.
struct Breadth {
  std::vector<Dtype> dtypes;
  std::vector<Check> checks;
  // The most examples to take from each op.
  std::size_t most_examples = std::numeric_limits<std::size_t>::max();
};

struct BuiltinCases {
  std::vector<Case> cases;
  // The op and the dtype of each case.
  std::vector<std::pair<const Op*, Dtype>> origins;
};

// Each op's examples on ordinary inputs, in each dtype that it takes. An op with a gauge has one case for its raw
// factors, and one for the derivatives of what is invariant.
BuiltinCases builtin_cases(const std::vector<const Op*>& ops, const Breadth& breadth, std::uint64_t seed);

}  // namespace assay
