#pragma once

#include <string>

#include "explain/profile.h"

namespace assay {

// An SVG image without scripts. Frames with under 1% of the samples are left out.
std::string flame_graph(const std::string& title, const Stacks& stacks);

}  // namespace assay
