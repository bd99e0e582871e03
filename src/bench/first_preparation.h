#pragma once

#include "worker/worker.h"

namespace assay {

// A library that keeps compiled code on disk is slow to prepare a program only once. This notes `seconds` beside that
// code, and returns the longest that the worker's build has taken for the program. Zero if it keeps no such code.
double note_preparation(const Worker& worker, const Program& program, double seconds);

}  // namespace assay
