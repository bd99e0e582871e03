#pragma once

#include "program/program.h"

namespace assay {

// Whether the program divides by a root mean square, as a layer norm does. Its derivative forms that root's cube.
inline bool standardises(const Program& program) {
  return uses_op(program, [](const Op& op) { return mixes_elements(op) && op.textbook.power > 2; });
}

}  // namespace assay
