#pragma once

#include "explain/pieces.h"

// The same graph of ops, with every axis of length 1. Unlike a tiny twin it keeps every link between two ops, which
// the cost of differentiating depends on. Both throw an InputError for an op that has no such form.
namespace assay {

Case on_single_elements(Case test);
Piece on_single_elements(Piece piece);

}  // namespace assay
