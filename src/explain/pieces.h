#pragma once

#include <set>
#include <vector>

#include "explain/op_labels.h"
#include "program/case.h"

namespace assay {

// On tensors this small, an op's time is all call overhead.
constexpr Index tiny_elements = 16;

// Some ops of one function, cut out so that they can run alone.
struct Piece {
  // Where it occurs in the program.
  struct Site {
    Index function = 0;
    ValueIds operands;
    // How often one run of the program runs that function.
    double count = 0;
  };

  Function body;
  // By output, whether it is one of the program's, which a subject must materialise.
  std::vector<bool> is_final;
  std::vector<Site> sites;
  // How often it runs, at all its sites.
  double count = 0;
  // Operands that it meets, spread over those runs.
  std::vector<std::vector<Tensor>> samples;
  // If it has any, the body is a loss, and what runs is its gradient by these operands.
  Indices wrt;

  // The piece's op, or the last one if it has several.
  [[nodiscard]] const Node& op() const { return body.nodes.back(); }
  [[nodiscard]] Index op_count() const;
};

using Pieces = std::vector<Piece>;

// In all of these, equal pieces are merged and there are no samples yet.
// Each op of those kinds, alone.
Pieces single_ops(const Program& program, const std::set<OpKind>& kinds);
// Ops of those kinds, kept together where one reads another's result.
Pieces connected_ops(const Program& program, const std::set<OpKind>& kinds);
// Each op, other than a contraction, that reads the result of data movements. If `are_joined`, it forms one piece with
// those movements. Otherwise they are a piece of their own.
Pieces ops_after_movements(const Program& program, bool are_joined);
// All ops of each function.
Pieces function_bodies(const Program& program);

// The matrix products within these contractions, on drawn operands that need no permutation.
Pieces products_in(const Pieces& contractions, std::uint64_t seed);

}  // namespace assay
