#pragma once

#include <cstdint>
#include <vector>

#include "fuzz/value_spec.h"
#include "program/case.h"
#include "tensor/random.h"

namespace assay {

// The kinds of values that inputs take.
enum class Filling : std::uint8_t {
  ordinary,
  integers,           // Small ones, so that ties and zeros are common
  special,            // At or just beside the special points of the ops
  band,               // Close to one magnitude, which may be extreme
  mixed,              // Magnitudes from 2^-7 to 2^7
  exponential_edges,  // Where exponentials overflow, underflow or vanish beside 1
  range_edges,        // Where powers do the same
  identity,           // This and the next three are degenerate matrices
  one_rank_short,
  two_ranks_short,
  low_rank,
  nonfinite,
  positive,
  offset,  // A large common part, with differences of about 1
  tiny,
  kinks,     // Ordinary, with some elements exactly at special points
  masked,    // Ordinary, with part of each row at −∞
  peaked,    // Each row is nearly flat, apart from one element far above the rest
  balanced,  // Ordinary, but every other row sums to exactly zero
  stray_nan,
  uneven  // Each row or matrix of a batch has its own scale
};

// Zero, the special points of the program's ops, and the numbers that it holds. Some may be listed twice.
std::vector<double> special_points_of(const Program& program);

// The fillings that make sense for the program. One that is listed twice is meant to be drawn twice as often.
std::vector<Filling> fillings_for(const Case& test);

// Whether the reference needs many more bits than usual to differentiate at such values.
constexpr bool is_extreme(Filling filling) { return filling == Filling::band || filling == Filling::range_edges; }

// Replaces the elements of every floating input, guided by the domains and special points of the program's ops.
// `bounds` may be null. Keeping a matrix Hermitian can break them, so the caller must check with `ValueSpec::allows`.
// The last `kept` inputs stay as they are.
void fill_inputs(Case& test, Filling filling, const ValueSpec* bounds, Random& random, std::size_t kept = 0);

// Sets much of the cotangent to zero, as a loss does that reads one class of each row or ignores padding.
void thin_cotangent(Case& test, Random& random);

// Multiplies the cotangent or the direction by a large or small power of two.
void scale_probes(Case& test, Random& random);

}  // namespace assay
