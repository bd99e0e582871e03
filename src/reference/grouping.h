#pragma once

#include <vector>

#include "program/case.h"
#include "reference/walk.h"

namespace assay {

// The elements of one input, split so that no output reads two groups. Groups can therefore be varied together.
struct Grouping {
  // `Groups::none` for an element that no output reads.
  Indices of_element;
  // For each element of the differentiated outputs. `Groups::none` where it reads none of the input.
  Indices of_output;
  Index count = 0;
};

// One for each tensor of a gradient.
std::vector<Grouping> input_groupings(const Case& test, const Plan& plan);

// For each element of each output, a number that it shares with those made from the same member of a batch of
// factorisations. `Groups::none` where it comes from no factorisation.
std::vector<Indices> output_members(const Case& test, const Plan& plan);

}  // namespace assay
