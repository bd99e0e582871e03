#pragma once

#include <cstdint>
#include <vector>

#include "fuzz/value_spec.h"
#include "program/case.h"
#include "tensor/random.h"

namespace assay {

// The kinds of values that inputs take (docs/fuzzing.md).
enum class Filling : std::uint8_t {
  ordinary,
  integers,
  special,
  band,
  mixed,
  exponential_edges,
  range_edges,
  identity,
  one_rank_short,
  two_ranks_short,
  low_rank,
  nonfinite,
  positive,
  offset,
  tiny,
  kinks,
  masked,
  stray_nan,
  uneven
};

// Those that make sense for the program.
std::vector<Filling> fillings_for(const Case& test);

// Whether the reference needs many more bits than usual to differentiate at such values.
constexpr bool is_extreme(Filling filling) { return filling == Filling::band || filling == Filling::range_edges; }

// Replaces the elements of every floating input. They follow from the domains and special points of the program's ops.
// `bounds` may be null. They can be at odds with a matrix's symmetry, so the caller must ask whether they were kept.
void fill_inputs(Case& test, Filling filling, const ValueSpec* bounds, Random& random);

// Multiplies the cotangent or the direction by a large or small power of two.
void scale_probes(Case& test, Random& random);

}  // namespace assay
