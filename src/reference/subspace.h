#pragma once

#include <string>

#include "reference/problem.h"

namespace assay {

// Says so if an op's operand leaves the matrices that the op is defined on, as the check moves the inputs.
// Empty otherwise. It works at the Precision of its thread.
std::string op_off_its_subspace(Problem& problem, Check check);

}  // namespace assay
