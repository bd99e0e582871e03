#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/workload.h"
#include "tensor/random.h"

namespace assay {

// A few random ops that turn a square matrix into another, and a way to make ever larger programs of them.
struct Motif {
  enum Axis : std::uint8_t {
    depth,  // Each copy reads the result of the one before.
    width,  // Each copy has an input of its own, and their results are added up.
    size    // One copy, on ever larger matrices
  };
  struct Step {
    const Op* op = nullptr;
    Attrs attrs;
    // 0 is the matrix that comes in, 1 is a matrix that all copies share, and k + 2 is the result of step k.
    Indices operands;
  };

  std::vector<Step> steps;
  Axis axis = depth;
  bool is_differentiated = false;

  // The least and the largest number that it is grown to.
  [[nodiscard]] std::pair<Index, Index> range() const;
  // Its name ends in that number. Nothing where a step does not fit.
  [[nodiscard]] std::optional<Workload> grown_to(Index number, std::uint64_t seed) const;
  // With that step's first operand in place of its result. Nothing if no step would be left.
  [[nodiscard]] std::optional<Motif> without(std::size_t position) const;
};

// Its ops are from the pool, with each kind of op as likely as any other.
Motif draw_motif(const std::vector<const Op*>& pool, Random& random);

// The ops that take any square matrices of float64, and give one.
std::vector<const Op*> motif_ops();

}  // namespace assay
