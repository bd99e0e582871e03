#pragma once

#include <vector>

#include "ops/kernel.h"
#include "program/program.h"

// A float that holds a count or a rounded number is whole in any sound implementation. It therefore sits right on a
// jump of a conversion to an integer, of `floor` or of `==`. The least disturbance in a replay would cross that jump,
// and an answer that is off by one would pass.
namespace assay {

// The nodes whose floating results are whole for any input, and are read by an op that jumps at whole numbers.
std::vector<const Node*> nodes_to_keep_whole(const Function& function);

// Undoes a replay's errors of under one half. Larger ones stay, since the dtype then cannot hold every whole number.
template <Real R>
void keep_whole(std::vector<Array<R>>& results) {
  for (Array<R>& result : results) {
    for (R& x : std::get<Dense<R>>(result).data) x = nearbyint(x);
  }
}

}  // namespace assay
