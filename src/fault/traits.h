#pragma once

#include <vector>

#include "program/case.h"
#include "record/diagnosis.h"

namespace assay {

// `op` is the op whose attributes count, and may be null.
bool has_traits(const std::vector<Trait>& traits, const Case& test, const Op* op);

// A few traits that all failing cases have, and that together leave out most passing ones. There must be a failing one.
std::vector<Trait> telling_traits(const std::vector<Case>& failing, const std::vector<Case>& passing, const Op* op);

// Whether it only rules out cases that are too small for most faults to show in.
bool is_trivial(const Trait& trait);

}  // namespace assay
