#pragma once

#include "ops/lanewise.h"
#include "ops/rules.h"

// What the ops that read through an index share with those that write through one.
namespace assay {

// Normalises `dim`, which must be an axis of the first operand, and returns it.
Index indexed_axis(Signature& signature);
// The same for an op whose second operand is an index, which becomes int64.
Index lookup_axis(Signature& signature);

// The lanes of an op whose index is one vector for all of them.
Cores along_indexed_axis(const Signature& signature);

template <class S>
Index checked_index(const S& index, Index extent) {
  // A test for jumps nudges every operand that depends on an input.
  const double position = std::round(to_double(real(index)));
  if (std::isnan(position) || position < 0 || position >= static_cast<double>(extent))
    throw InputError("index {} is out of range for an axis of {}", position, extent);
  return static_cast<Index>(position);
}

// For each element of the lane's index, the element of its first operand that it stands for, as in `gather`.
template <class S>
Indices indexed_places(const Lane<S>& lane) {
  const Shape& shape = lane.in[0].shape;
  const Index axis = lane.attrs["dim"].integer();
  Indices strides = row_major_strides(shape);
  const Index stride = std::exchange(strides[axis], 0);
  Indices places = strided_offsets(lane.in[1].shape, strides);
  for (Index i = 0; i < std::ssize(places); ++i) places[i] += stride * checked_index(lane.in[1][i], shape[axis]);
  return places;
}

}  // namespace assay
