#pragma once

#include <functional>
#include <vector>

#include "program/builder.h"

namespace assay {

// Gives the results of a node that is no constant, from its operands in the new function.
using Rewriting = std::function<ValueIds(const Node& node, const ValueIds& operands)>;

// Adds the function's nodes through `rewrite`, and returns what each of its values has become.
ValueIds copy_into(Builder& builder, const Function& function, const ValueIds& arguments, const Rewriting& rewrite);
ValueIds values_at(const ValueIds& values, const ValueIds& positions);
// first, first + 1, ..., first + count - 1.
ValueIds consecutive(std::size_t first, std::size_t count);

// By function, whether it runs under a `value_and_grad`.
std::vector<bool> differentiated_functions(const Program& program);

// In these two, every function keeps its position.
// Without its backward passes: each operand stands in for its own gradient.
Program primal_of(const Program& program);
// With one einsum for each pair of a path.
Program pairwise(const Program& program);

// Without the calls that a compiling subject would not see, given what it compiles of `original`.
Program with_calls_inlined(const Program& program, const Program& original);

// Entry [f][g] says how often one run of function f runs function g.
std::vector<std::vector<double>> run_counts(const Program& program);

}  // namespace assay
