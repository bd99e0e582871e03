#pragma once

#include <cstdint>

#include "workflow/finder.h"
#include "workflow/gate_policy.h"

namespace assay {

// A kernel before and after a change. `base` has the claim.
struct KernelChange {
  Finder base;
  Subject head;
  // The faults of this kernel that the change is to mend, and all those of the record.
  std::vector<const Fault*> mended;
  const std::vector<Fault>* faults = nullptr;
};

// Puts the same drawn cases to both, and gives the worst outcome. A failure of both blocks too, if it is what is left
// of a fault that was to be mended.
GateItem kernel_gate(const KernelChange& change, const GatePolicy& policy, std::uint64_t seed, Run& run);

// Whether the two claims record the same program. A reference may rest on helpers that it shares with the kernel.
bool have_same_reference(const Finder& a, const Finder& b, std::uint64_t seed);

}  // namespace assay
