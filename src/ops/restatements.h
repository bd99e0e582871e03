#pragma once

#include "ops/op.h"

namespace assay {

// The op, with an `expand` that says how libraries usually build it from others. It serves only to find out whether one
// op fails through another, and may throw an InputError for a use that it does not cover. Null if there is none.
const Op* restating(const Op& op);

}  // namespace assay
