#pragma once

#include "program/program.h"
#include "tensor/random.h"

namespace assay {

// The program with every factorisation's signs or phases chosen anew. An output that changes depends on the gauge.
Program regauged(const Program& program, Random& random);

}  // namespace assay
