#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "program/case.h"

namespace assay {

// A derivative of a raw factor depends on the library's choice of signs, phases and order, and so has no truth.
//
// For a case that outputs such factors, this gives one that outputs random functions of them that no such choice
// changes. Its `kernel_node` stands for the first case's whole program. It keeps the inputs and their directions, and
// has no cotangents yet. For any other case it gives nothing.
std::optional<Case> through_invariants(const Case& test, std::uint64_t seed);

// The case as it is. Or, where it asks for derivatives of raw factors, one for its value and one through invariants.
std::vector<Case> cases_for_kernel(Case test, std::uint64_t seed);

}  // namespace assay
