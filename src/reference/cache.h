#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "wide/wide.h"

namespace assay {

// The numbers that `compute` gave for this key in any run of this build of the reference.
std::vector<Extended> cached(std::string_view key, const std::function<std::vector<Extended>()>& compute);

}  // namespace assay
