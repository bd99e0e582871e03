#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "ops/op.h"

namespace assay {

using Labels = Indices;

// Each label once, in order of appearance.
Labels distinct_labels(const Labels& labels);

struct Equation {
  std::vector<Labels> inputs;
  Labels output;
};

// NumPy's notation in UTF-8: any character but white space and `,.->` is a label. The operands' ranks expand an
// ellipsis. Labels are numbered in order of appearance.
Equation parse_equation(std::string_view text, const std::vector<TensorType>& operands);

// One pairwise contraction. Terms number the operands, then the result of each step.
struct Contraction {
  std::vector<Index> terms;
  Labels result;
};

struct EinsumPlan {
  // The labels and the shape of each term.
  std::vector<Labels> labels;
  std::vector<Shape> shapes;
  // An einsum of one operand has a single contraction, of that term alone. An output that repeats a label takes
  // one more of that kind, which lays its term on the diagonal.
  std::vector<Contraction> contractions;

  // The extent of each label in a contraction, after broadcasting.
  [[nodiscard]] std::map<Index, Index> extents(const Contraction& contraction) const;
};

// `path` holds pairs of positions in the shrinking operand list. Throws an InputError where anything does not fit.
EinsumPlan plan_einsum(const Equation& equation, const std::vector<TensorType>& operands,
                       const std::vector<Indices>& path);
// The plan of a use of `einsum` whose attributes are in normal form.
EinsumPlan plan_einsum(const Signature& signature);

}  // namespace assay
