#pragma once

#include <cstdint>

#include "workflow/finder.h"
#include "workflow/gate_policy.h"

namespace assay {

// Puts the same drawn cases to a kernel before and after a change, and gives the worst outcome. `base` has the claim.
GateItem kernel_gate(const Finder& base, const Subject& head, const GatePolicy& policy, std::uint64_t seed, Run& run);

}  // namespace assay
