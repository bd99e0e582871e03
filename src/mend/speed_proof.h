#pragma once

#include <cstdint>
#include <vector>

#include "fault/history.h"
#include "record/run.h"

namespace assay {

// Times the head, the base and the gap's rival side by side, on inputs that nobody has seen. The base must show the
// gap, and the head must gain on the base, also where no call repeats an earlier one's inputs.
std::vector<GateItem> speed_items(const History& history, const TrackedFinding& gap, const Subject& base,
                                  const Subject& head, std::uint64_t seed, Run& run);

}  // namespace assay
