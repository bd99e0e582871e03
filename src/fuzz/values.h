#pragma once

#include <cstdint>
#include <vector>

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
  degenerate,
  nonfinite
};

// Those that make sense for the program.
std::vector<Filling> fillings_for(const Case& test);

// Whether the reference needs many more bits than usual to differentiate at such values.
constexpr bool is_extreme(Filling filling) { return filling == Filling::band || filling == Filling::range_edges; }

// Replaces the elements of every floating input. They follow from the domains and special points of the program's ops.
void fill_inputs(Case& test, Filling filling, Random& random);

// Multiplies the cotangent or the direction by a large or small power of two.
void scale_probes(Case& test, Random& random);

}  // namespace assay
