#include <algorithm>

#include "base/lists.h"
#include "ops/composite.h"
#include "ops/families.h"
#include "ops/lanewise.h"
#include "ops/rules.h"

namespace assay {
namespace {

// As in PyTorch, NaN lies above every number.
template <Real R>
bool sorts_before(const R& a, const R& b) {
  return a < b || (isnan(b) && !isnan(a));
}

template <Real R>
void argsort(Lane<R>& lane) {
  const Dense<R>& x = lane.in[0];
  const bool shuffles_ties = lane.perturbation.kind() == Perturbation::spread && !lane.attrs["stable"].flag();
  const bool descends = lane.attrs["descending"].flag();
  Indices order = shuffles_ties ? lane.perturbation.random().permutation(x.size()) : counting(x.size());
  std::ranges::stable_sort(order,
                           [&](Index a, Index b) { return sorts_before(x[descends ? b : a], x[descends ? a : b]); });
  for (Index i = 0; i < x.size(); ++i) lane.out[0][i] = static_cast<double>(order[i]);
}

// For a library that cannot sort. An element's rank is the number of those that come before it.
Terms argsort_by_comparisons(const Terms& in, const Attrs& attrs) {
  const Term x = in[0].rank() == 0 ? in[0].reshaped({1}) : in[0];
  const Attrs to_the_end{{"dim0", attrs["dim"]}, {"dim1", -1}};
  const Term lanes = x.apply("transpose", to_the_end);
  const Term own = lanes.apply("unsqueeze", {{"dim", -1}});
  const Term other = lanes.apply("unsqueeze", {{"dim", -2}});
  const Term places = x.list(counting(lanes.extent(-1)), Dtype::float64);
  const Term zero = places.number(0);
  const Term one = places.number(1);
  const Term is_earlier = places.with("lt", {places.along(0, 2)}).with("where", {one, zero});
  const Term if_tied = other.with("eq", {own}).with("where", {is_earlier, zero});
  const Term comes_before = other.with(attrs["descending"].flag() ? "gt" : "lt", {own}).with("where", {one, if_tied});
  const Term ranks = comes_before.apply("sum", {{"dim", -1}}).apply("unsqueeze", {{"dim", -2}});
  const Term order = ranks.with("eq", {places.along(0, 2)}).with("where", {places, zero}).apply("sum", {{"dim", -1}});
  return {order.to(Dtype::int64).apply("transpose", to_the_end).reshaped(in[0].shape())};
}

Terms with_values(const Term& x, const Term& order, const Attrs& attrs) {
  return {x.rank() == 0 ? x : x.with("gather", {order}, {{"dim", attrs["dim"]}}), order};
}

Terms top_k(const Terms& in, const Attrs& attrs) {
  const Term order = in[0].apply("argsort", {{"dim", attrs["dim"]}, {"descending", attrs["largest"]}});
  const Index count = attrs["k"].integer();
  const bool is_scalar = in[0].rank() == 0 && count == 1;
  return with_values(in[0], is_scalar ? order : order.narrowed(attrs["dim"].integer(), 0, count), attrs);
}

// A NaN wins either way.
template <bool Largest>
Terms place_of_extreme(const Terms& in, const Attrs& attrs) {
  const Term x = Largest ? in[0] : in[0].apply("neg");
  const bool is_flat = attrs["dim"].is_null() || x.rank() == 0;
  const Axes axes = attrs["dim"].is_null() ? counting(x.rank()) : normal_axes(attrs["dim"].integers(), x.rank());
  const Index axis = is_flat ? 0 : axes[0];
  const Term order =
      (is_flat ? x.reshaped({element_count(x.shape())}) : x).apply("argsort", {{"dim", axis}, {"descending", true}});
  if (order.extent(axis) == 0) throw InputError("has no value over an empty axis");
  return {order.narrowed(axis, 0, 1).reshaped(reduced_shape({{{x.dtype(), x.shape()}}, attrs}, axes))};
}

// Gives the first of the tied elements that a lane names the first of their positions, and so on.
void order_lane_ties(const std::vector<double>& keys, Indices& named) {
  const Index size = std::ssize(keys);
  std::vector<bool> is_named(size);
  for (const Index position : named) {
    if (position < 0 || position >= size || is_named[position]) return;
    is_named[position] = true;
  }
  const auto key_of = [&](Index position) { return keys[position]; };
  Indices order = counting(size);
  std::ranges::stable_sort(order, sorts_before<double>, key_of);
  Indices taken(size);
  for (Index& position : named) {
    const Index first = std::ranges::lower_bound(order, keys[position], sorts_before<double>, key_of) - order.begin();
    position = order[first + taken[first]++];
  }
}

void order_named_ties(const Attrs& attrs, const Tensor& operand, Tensor& positions) {
  if (operand.size() == 0 || (attrs.contains("stable") && attrs["stable"].flag())) return;
  const Shape& shape = operand.shape();
  const bool is_flat = attrs["dim"].is_null() || shape.empty();
  const Index axis = is_flat ? 0 : normal_axis(attrs["dim"].integer(), std::ssize(shape));
  const Index size = is_flat ? operand.size() : shape[axis];
  const Index stride = is_flat ? 1 : row_major_strides(shape)[axis];
  const Index lanes = operand.size() / size;
  const Index count = positions.size() / lanes;
  for (Index lane = 0; lane < lanes; ++lane) {
    const auto place = [&](Index length, Index i) { return (lane / stride * length + i) * stride + lane % stride; };
    Indices named =
        mapped(counting(count), [&](Index i) { return static_cast<Index>(positions.at(place(count, i)).real()); });
    order_lane_ties(mapped(counting(size), [&](Index i) { return operand.at(place(size, i)).real(); }), named);
    for (Index i = 0; i < count; ++i) positions.set(place(count, i), static_cast<double>(named[i]));
  }
}

Op ranking_op(Op op) {
  op.accepts = Accepts::ordered;
  op.rounding = Rounding::none;
  op.has_free_ties = true;
  op.order_ties = order_named_ties;
  return op;
}

}  // namespace

std::vector<Op> ordering_ops() {
  const Attribute last_axis{"dim", Attribute::integer, -1};
  const std::vector<Attribute> of_sorting{
      last_axis, {"descending", Attribute::flag, false}, {"stable", Attribute::flag, false}};
  const std::vector<Example> sorted{{{{2, 7}}}, {{{4, 3}}, {{"dim", 0}, {"descending", true}}}};
  const std::vector<Attribute> of_extremes{{"dim", Attribute::integer, Attr()}, {"keepdim", Attribute::flag, false}};
  const std::vector<Example> extremes{{{{3, 7}}, {{"dim", -1}}}, {{{3, 4}}}};
  return {
      ranking_op({.name = "argsort",
                  .attributes = of_sorting,
                  .shape_rule =
                      [](Signature& signature) {
                        along_dim_rule(signature);
                        signature.results[0].dtype = Dtype::int64;
                      },
                  .reference = real_lanewise(along_dim, [](auto& lane) { argsort(lane); }),
                  .expand = argsort_by_comparisons,
                  .examples = sorted}),
      ranking_op({.name = "sort",
                  .attributes = of_sorting,
                  .expand = [](const Terms& in,
                               const Attrs& attrs) { return with_values(in[0], in[0].apply("argsort", attrs), attrs); },
                  .examples = sorted}),
      ranking_op({.name = "topk",
                  .attributes = {{"k", Attribute::integer}, last_axis, {"largest", Attribute::flag, true}},
                  .expand = top_k,
                  .examples = {{{{2, 7}}, {{"k", 3}}}, {{{4, 3}}, {{"k", 1}, {"dim", 0}, {"largest", false}}}}}),
      ranking_op({.name = "argmax", .attributes = of_extremes, .expand = place_of_extreme<true>, .examples = extremes}),
      ranking_op(
          {.name = "argmin", .attributes = of_extremes, .expand = place_of_extreme<false>, .examples = extremes}),
  };
}

}  // namespace assay
