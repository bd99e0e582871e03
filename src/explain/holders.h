#pragma once

#include <map>
#include <string>
#include <vector>

#include "explain/explanation.h"
#include "explain/profile.h"

namespace assay {

// For `SampledProfile::library_functions`. `files` has the file of each function in the stacks.
std::vector<SampledFunction> library_functions_in(const Stacks& stacks, const FrameFiles& files);

// The functions of the slower side that hold most of a gap.
struct GapHolders {
  // One or two. Empty where no profile shows any.
  std::vector<SampledFunction> functions;
  // Whether what they call counts too.
  bool with_callees = false;
  // Their share of the slower side's time.
  double of_time = 0;
  // The share of the gap that they would hold even if the faster side spent all its time on their work.
  double of_gap = 0;
};

// Those that surely hold half of the gap. Failing that, the one function with a quarter of the time.
GapHolders holders_of(const Explanation& explanation);

// The deepest function of the library that takes a quarter of the time with what it calls, or null.
const SampledFunction* deepest_notable_function(const SampledProfile& profile);

}  // namespace assay
