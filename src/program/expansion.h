#pragma once

#include <functional>

#include "program/program.h"

namespace assay {

// The program with an expansion in place of each op that has one and that `is_replaced` names, in expansions too.
Program expanded(const Program& program, const std::function<bool(const Op&)>& is_replaced = is_composite);

}  // namespace assay
