#include "ops/composite.h"
#include "ops/families.h"
#include "ops/rules.h"

namespace assay {
namespace {

Terms dotted(const Terms& in, const Attrs& attrs) {
  const Index left_rank = in[0].rank();
  const Index right_rank = in[1].rank();
  Axes left;
  Axes right;
  if (attrs["dims_self"].is_null() && attrs["dims_other"].is_null()) {
    const Index count = attrs["dims"].integer();
    if (count < 0 || count > std::min(left_rank, right_rank)) throw InputError("cannot contract {} axes", count);
    left = axes_between(left_rank - count, left_rank);
    right = counting(count);
  } else {
    left = normal_axes(attrs["dims_self"].integers(), left_rank);
    right = normal_axes(attrs["dims_other"].integers(), right_rank);
  }
  if (pick(in[0].shape(), left) != pick(in[1].shape(), right))
    throw InputError("the contracted axes of {} and {} differ", describe(in[0].shape()), describe(in[1].shape()));
  Indices labels = axes_between(left_rank, left_rank + right_rank);
  for (std::size_t k = 0; k < left.size(); ++k) labels[right[k]] = left[k];
  const Indices output = joined(other_axes(left, left_rank), pick(labels, other_axes(right, right_rank)));
  return {in[0].with("einsum", {in[1]}, {{"inputs", std::vector{counting(left_rank), labels}}, {"output", output}})};
}

Terms kronecker(const Terms& in, const Attrs& /*attrs*/) {
  Shape left;
  Shape right;
  Shape result;
  for (Index back = std::max(in[0].rank(), in[1].rank()); back > 0; --back) {
    const auto extent = [&](const Term& x) { return back <= x.rank() ? x.extent(-back) : 1; };
    left.insert(left.end(), {extent(in[0]), 1});
    right.insert(right.end(), {1, extent(in[1])});
    result.push_back(extent(in[0]) * extent(in[1]));
  }
  const Term coarse = in[0].reshaped(left);
  return {(coarse * in[1].reshaped(right)).reshaped(result)};
}

Terms diagonal_sum(const Terms& in, const Attrs& /*attrs*/) {
  if (in[0].rank() != 2) throw InputError("needs a matrix, not shape {}", describe(in[0].shape()));
  return {in[0].apply("diagonal").apply("sum")};
}

}  // namespace

std::vector<Op> tensor_product_ops() {
  return {
      {.name = "tensordot",
       .fewest_operands = 2,
       .most_operands = 2,
       .attributes = {{"dims", Attribute::integer, 2},
                      {"dims_self", Attribute::integers, Attr()},
                      {"dims_other", Attribute::integers, Attr()}},
       .expand = dotted,
       .examples = {{{{2, 3, 4}, {4, 5, 3}}, {{"dims_self", Indices{2, 1}}, {"dims_other", Indices{0, 2}}}},
                    {{{2, 3}, {3, 4}}, {{"dims", 1}}}}},
      {.name = "kron",
       .fewest_operands = 2,
       .most_operands = 2,
       .accepts = Accepts::numbers,
       .expand = kronecker,
       .examples = {{{{2, 3}, {4, 2}}}, {{{3}, {2, 2}}}}},
      {.name = "trace", .access = always<Access::part>, .expand = diagonal_sum, .examples = {{{{4, 4}}}, {{{2, 3}}}}},
  };
}

}  // namespace assay
