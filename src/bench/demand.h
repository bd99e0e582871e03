#pragma once

#include "program/program.h"

namespace assay {

// Lower bounds on the work that any implementation of a program must do.
struct Demand {
  // The operations of its products and factorisations, in float64 terms: a single-precision one counts half.
  double flops = 0;
  // The bytes of the inputs that it reads whole, and of its outputs.
  double bytes = 0;
  // The ops that one run calls, and the elements that they read and write. These are no bounds, and only show how the
  // work grows from one workload to the next. Older measurements have zeros.
  double steps = 0;
  double elements = 0;
};

Demand demand_of(const Program& program);

// The bytes of its inputs and outputs.
double footprint_of(const Program& program);

}  // namespace assay
