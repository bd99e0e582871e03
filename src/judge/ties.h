#pragma once

#include <vector>

#include "judge/marks.h"
#include "reference/fast_answer.h"

namespace assay {

// Tied operands of a lone maximum or minimum may share their gradient in any way, but all the shares must add up to it.
// Where they do not, this marks the first of them wrong. `marks` are those of the VJP `got`, element by element.
void test_ties(const Problem& problem, const Field& got, std::vector<Mark>& marks, double work_limit);

// The outputs with each choice among tied positions turned into the stable one, where the program ranks an input.
// Nothing if it ranks none.
std::optional<std::vector<Tensor>> with_ties_in_order(const Case& test, const std::vector<Tensor>& outputs);

// The test of `test_ties` against the fast tier, for each result by itself. It gives an element of the first tie that
// fails.
std::optional<MarkedElement> unbalanced_tie(const FastAnswer& answer, const std::vector<const Tensor*>& got);

}  // namespace assay
