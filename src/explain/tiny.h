#pragma once

#include <cstdint>

#include "explain/pieces.h"

namespace assay {

// Whether its tensors are too small to shrink.
bool is_tiny(const Piece& piece);

// The same ops, as often and in the same order, on drawn tensors of a few elements. An op reads the result that it read
// before wherever the shapes still fit.
Pieces tiny_twins(const Pieces& pieces, std::uint64_t seed);

}  // namespace assay
