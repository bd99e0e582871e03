#include "ops/composite.h"

#include <algorithm>

#include "base/lists.h"
#include "ops/rules.h"

namespace assay {

Expansion expansion_of(const Op& op, const Signature& signature) {
  Expansion expansion{.types = signature.operands};
  const Terms operands =
      mapped(counting(std::ssize(signature.operands)), [&](Index id) { return Term(expansion, id); });
  expansion.results = mapped(op.expand(operands, signature.attrs), &Term::id);
  return expansion;
}

Index Term::extent(Index axis) const {
  if (rank() == 0) throw InputError("needs an operand of rank 1 or more");
  return shape()[normal_axis(axis, rank())];
}

Term Term::added(Expansion::Part part, TensorType type) const {
  expansion_->parts.push_back(std::move(part));
  expansion_->types.push_back(std::move(type));
  return {*expansion_, std::ssize(expansion_->types) - 1};
}

Term Term::with(std::string_view op, const Terms& others, const Attrs& attrs, std::size_t result) const {
  const Op& entry = op_named(op);
  const Indices in = joined({id_}, mapped(others, &Term::id));
  const Signature signature = resolve(entry, mapped(in, [&](Index id) { return expansion_->types[id]; }), attrs);
  expansion_->cost += cost_of(entry, signature);
  return added({&entry, in, attrs, {}, result}, signature.results.at(result));
}

Term Term::to(Dtype dtype) const {
  return dtype == this->dtype() ? *this : apply("to", {{"dtype", std::string(name_of(dtype))}});
}

Term Term::reshaped(const Shape& shape) const {
  return shape == this->shape() ? *this : apply("reshape", {{"shape", shape}});
}

Term Term::permuted(const Axes& order) const {
  return order == counting(rank()) ? *this : apply("permute", {{"dims", order}});
}

Term Term::narrowed(Index axis, Index start, Index length) const {
  if (start == 0 && length == extent(axis)) return *this;
  return apply("narrow", {{"dim", axis}, {"start", start}, {"length", length}});
}

Term Term::selected(Index axis, const Indices& positions) const {
  return with("index_select", {list(positions)}, {{"dim", axis}});
}

Term Term::along(Index axis, Index rank) const {
  Shape shape(rank - axis, 1);
  shape[0] = element_count(this->shape());
  return reshaped(shape);
}

Term Term::constant(Tensor tensor) const {
  const TensorType type = tensor.type();
  return added({.constant = std::move(tensor)}, type);
}

Term Term::list(const Indices& integers, Dtype dtype) const {
  return constant({{dtype, {std::ssize(integers)}}, {integers.begin(), integers.end()}});
}

Term Term::number(double value) const {
  const bool is_held = !is_floating(dtype()) || round_to(dtype(), value) == value;
  return constant({{is_held ? dtype() : Dtype::float64, {}}, {value}}).to(dtype());
}

Term Term::filled(const Shape& shape, double value) const {
  return number(value).apply("broadcast_to", {{"shape", shape}});
}

Indices per_axis(const Attrs& attrs, const std::string& name, Index count, Index least) {
  Indices values = attrs[name].integers();
  if (values.size() == 1) values.resize(count, values[0]);
  if (std::ssize(values) != count || std::ranges::min(values) < least)
    throw InputError("{} needs one integer or {}, each at least {}", name, count, least);
  return values;
}

Axes axes_between(Index first, Index end) { return other_axes(counting(first), end); }

}  // namespace assay
