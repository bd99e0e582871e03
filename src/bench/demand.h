#pragma once

#include "program/program.h"

namespace assay {

// What no implementation of a program can do without. Each count errs low.
struct Demand {
  // Of its products and factorisations, in float64: a single-precision one counts half.
  double flops = 0;
  // Of the inputs that it reads whole, and of its outputs.
  double bytes = 0;
};

Demand demand_of(const Program& program);

// The bytes of its inputs and outputs.
double footprint_of(const Program& program);

}  // namespace assay
