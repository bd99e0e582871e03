#pragma once

#include <string>
#include <vector>

#include "program/case.h"

namespace assay {

// Which built-in cases to make.
struct Breadth {
  std::vector<Dtype> dtypes;
  std::vector<Check> checks;
  // Of each op.
  std::size_t most_examples = std::numeric_limits<std::size_t>::max();
};

// The op's examples on ordinary inputs, in each dtype that it takes. An op with a gauge has one case for its raw
// factors, and one for the derivatives of what is invariant.
std::vector<Case> builtin_cases(const Op& op, const Breadth& breadth, std::uint64_t seed);

}  // namespace assay
