#pragma once

#include "program/program.h"

namespace assay {

// A program with the same values, for a library that has no `stop_gradient`. What a `value_and_grad` takes for constant
// is computed before it, and passed in. The op stays where a differentiated function has it in a further one.
Program without_stopped_gradients(const Program& program);

}  // namespace assay
