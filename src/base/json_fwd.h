#pragma once

#include <nlohmann/json_fwd.hpp>

namespace assay {

// Keeps keys in the order written, which is the order of a program's inputs.
using Json = nlohmann::ordered_json;

}  // namespace assay
