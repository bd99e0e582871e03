#pragma once

#include "worker/worker.h"

namespace assay {

// A library that keeps compiled code on disk is slow to prepare a program only once. This returns the time that is
// noted beside that code, and notes `seconds` if there is none. Zero for a worker that keeps no such code.
double note_preparation(const Worker& worker, const Program& program, double seconds);

// An attempt that ran out of time may have left part of the code. The first preparation counts as at least that long.
void note_unfinished_preparation(const Worker& worker, const Program& program, double seconds);

}  // namespace assay
