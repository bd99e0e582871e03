#pragma once

#include "explain/pieces.h"

namespace assay {

// A program that does the work of some pieces.
struct Replay {
  Case test;
  // What its time must be multiplied by. Above 1 only where the pieces run too often to be written out.
  double weight = 1;
};

// Calls each piece as often as it runs, on its samples in turn. Each is a function, and so a unit of compilation.
// There are several only where some pieces run too often to be written out, and their times add up.
std::vector<Replay> replays_of(Pieces pieces);

// One run of the piece on its middle sample, with every result an output.
Case case_of(const Piece& piece);

}  // namespace assay
