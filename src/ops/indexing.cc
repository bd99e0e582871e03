#include <algorithm>

#include "ops/composite.h"
#include "ops/families.h"
#include "ops/lookup.h"
#include "ops/movement.h"
#include "ops/rules.h"

namespace assay {
namespace {

void give_extent(Signature& signature, Index axis, Index extent) {
  signature.results = {signature.operands[0]};
  signature.results[0].shape[axis] = extent;
}

void slice_rule(Signature& signature) {
  const Index axis = indexed_axis(signature);
  const Index extent = signature.operands[0].shape[axis];
  const auto bound = [&](const char* name, Index fallback, Index lowest) {
    const Index written = signature.attrs[name].is_null() ? fallback : signature.attrs[name].integer();
    const Index position = std::clamp(written < 0 ? written + extent : written, lowest, extent);
    signature.attrs.set(name, position);
    return position;
  };
  const Index start = bound("start", 0, 0);
  const Index end = bound("end", extent, start);
  const Index step = signature.attrs["step"].integer();
  if (step < 1) throw InputError("step must be at least 1; use 'flip' to reverse");
  give_extent(signature, axis, (end - start + step - 1) / step);
}

void narrow_rule(Signature& signature) {
  const Index axis = indexed_axis(signature);
  const Index extent = signature.operands[0].shape[axis];
  const Index written = signature.attrs["start"].integer();
  const Index start = written < 0 ? written + extent : written;
  const Index length = signature.attrs["length"].integer();
  if (start < 0 || length < 0 || start + length > extent) {
    throw InputError("start {} and length {} do not fit an axis of {}", written, length, extent);
  }
  signature.attrs.set("start", start);
  give_extent(signature, axis, length);
}

Indices sliced(const Signature& signature) {
  const Index axis = signature.attrs["dim"].integer();
  Indices strides = row_major_strides(signature.operands[0].shape);
  const Index start = signature.attrs["start"].integer() * strides[axis];
  if (signature.attrs.contains("step")) strides[axis] *= signature.attrs["step"].integer();
  return strided_offsets(signature.results[0].shape, strides, start);
}

Axes diagonal_axes(const Attrs& attrs) { return {attrs["dim1"].integer(), attrs["dim2"].integer()}; }

Axes normalise_diagonal_axes(Signature& signature, Index rank) {
  if (rank < 2) throw InputError("the operand has too few axes");
  for (const char* name : {"dim1", "dim2"}) normalise_axis(signature, name, rank);
  return normal_axes(diagonal_axes(signature.attrs), rank);
}

void diagonal_rule(Signature& signature) {
  const TensorType& x = signature.operands[0];
  const Axes axes = normalise_diagonal_axes(signature, x.rank());
  const Index offset = signature.attrs["offset"].integer();
  const Index length =
      std::min(x.shape[axes[0]] - std::max<Index>(-offset, 0), x.shape[axes[1]] - std::max<Index>(offset, 0));
  signature.results = {{x.dtype, joined(pick(x.shape, other_axes(axes, x.rank())), {std::max<Index>(length, 0)})}};
}

void embedding_rule(Signature& signature) {
  const TensorType& x = signature.operands[0];
  const Axes axes = normalise_diagonal_axes(signature, x.rank() + 1);
  Shape shape(x.rank() + 1, x.shape.back() + std::abs(signature.attrs["offset"].integer()));
  const Axes others = other_axes(axes, x.rank() + 1);
  for (std::size_t i = 0; i < others.size(); ++i) shape[others[i]] = x.shape[i];
  signature.results = {{x.dtype, shape}};
}

// Where the elements of `diagonal` lie in `full`.
Indices diagonal_offsets(const Attrs& attrs, const Shape& full, const Shape& diagonal) {
  const Axes axes = diagonal_axes(attrs);
  const Indices strides = row_major_strides(full);
  const Index offset = attrs["offset"].integer();
  return strided_offsets(
      diagonal, joined(pick(strides, other_axes(axes, std::ssize(full))), {strides[axes[0]] + strides[axes[1]]}),
      std::abs(offset) * strides[axes[offset > 0 ? 1 : 0]]);
}

// The sources of a result that is zero except at `places`, where the operand's elements go in order.
Indices scattered(const Signature& signature, const Indices& places) {
  Indices sources(element_count(signature.results[0].shape), zero_fill);
  for (Index i = 0; i < std::ssize(places); ++i) sources[places[i]] = i;
  return sources;
}

void pad_rule(Signature& signature) {
  const Indices pad = signature.attrs["pad"].integers();
  TensorType result = signature.operands[0];
  if (pad.size() % 2 != 0 || std::ssize(pad) > 2 * result.rank() ||
      std::ranges::any_of(pad, [](Index n) { return n < 0; })) {
    throw InputError("pad must hold a pair of counts, neither negative, for each of the last axes");
  }
  for (Index i = 0; i < std::ssize(pad); ++i) result.shape[result.rank() - 1 - i / 2] += pad[i];
  signature.results = {result};
}

Indices padded(const Signature& signature) {
  const Indices pad = signature.attrs["pad"].integers();
  const Indices strides = row_major_strides(signature.results[0].shape);
  Index start = 0;
  for (std::size_t i = 0; i < pad.size(); i += 2) start += pad[i] * strides[strides.size() - 1 - i / 2];
  return scattered(signature, strided_offsets(signature.operands[0].shape, strides, start));
}

Indices triangle(const Signature& signature, bool upper) {
  const MatrixBatch a = matrix_batch(signature.operands[0]);
  const Index boundary = signature.attrs["diagonal"].integer();
  Indices sources = counting(element_count(signature.operands[0].shape));
  for (Index& source : sources) {
    const Index diagonal = source % a.columns - source / a.columns % a.rows;
    if (upper ? diagonal < boundary : diagonal > boundary) source = zero_fill;
  }
  return sources;
}

Op triangle_op(std::string name, Sources sources) {
  return movement_op({.name = std::move(name),
                      .attributes = {{"diagonal", Attribute::integer, 0}},
                      .shape_rule =
                          [](Signature& signature) {
                            matrix_batch(signature.operands[0]);
                            signature.results = signature.operands;
                          },
                      .access = always<Access::part>,
                      .examples = {{{{3, 3}}}, {{{2, 3, 4}}, {{"diagonal", 1}}}}},
                     sources);
}

void unfold_rule(Signature& signature) {
  TensorType result = signature.operands[0];
  const Index size = signature.attrs["size"].integer();
  const Index step = signature.attrs["step"].integer();
  if (result.rank() == 0) throw InputError("needs an operand of rank 1 or more");
  Index& extent = result.shape[normalise_axis(signature, "dimension", result.rank())];
  if (size < 0 || size > extent || step < 1)
    throw InputError("size {} and step {} do not fit an axis of {}", size, step, extent);
  extent = (extent - size) / step + 1;
  result.shape.push_back(size);
  signature.results = {result};
}

Indices window_sources(const Signature& signature) {
  const Index axis = signature.attrs["dimension"].integer();
  Indices strides = row_major_strides(signature.operands[0].shape);
  strides.push_back(strides[axis]);
  strides[axis] *= signature.attrs["step"].integer();
  return strided_offsets(signature.results[0].shape, strides);
}

Terms unfold_by_lookup(const Terms& in, const Attrs& attrs) {
  const Index axis = attrs["dimension"].integer();
  const Index size = attrs["size"].integer();
  Shape shape = in[0].shape();
  shape[axis] = (shape[axis] - size) / attrs["step"].integer() + 1;
  shape.insert(shape.begin() + axis + 1, size);
  const Term windows = in[0].selected(axis, strided_offsets({shape[axis], size}, {attrs["step"].integer(), 1}));
  return {windows.reshaped(shape).permuted(joined(other_axes({axis + 1}, std::ssize(shape)), {axis + 1}))};
}

void gather_rule(Signature& signature) {
  const Index axis = lookup_axis(signature);
  const TensorType& x = signature.operands[0];
  const TensorType& index = signature.operands[1];
  const auto too_long = [&](Index other) { return index.shape[other] > x.shape[other]; };
  if (index.rank() != x.rank() || std::ranges::any_of(other_axes({axis}, x.rank()), too_long)) {
    throw InputError("an index of shape {} does not fit shape {}", describe(index.shape), describe(x.shape));
  }
  signature.results = {{x.dtype, index.shape}};
}

void index_select_rule(Signature& signature) {
  const Index axis = lookup_axis(signature);
  if (signature.operands[1].rank() != 1) throw InputError("the index must have rank 1");
  give_extent(signature, axis, signature.operands[1].shape[0]);
}

template <class S>
void gather(Lane<S>& lane) {
  const Indices places = indexed_places(lane);
  for (Index i = 0; i < std::ssize(places); ++i) lane.out[0][i] = lane.in[0][places[i]];
}

Op lookup_op(std::string name, void (*rule)(Signature&), std::shared_ptr<const Kernel> kernel, const Tensor& index) {
  return {.name = std::move(name),
          .fewest_operands = 2,
          .most_operands = 2,
          .attributes = {{"dim", Attribute::integer}},
          .accepts = Accepts::everything,
          .roles = {Role::data, Role::index},
          .shape_rule = rule,
          .rounding = Rounding::none,
          .access = always<Access::part>,
          .reference = std::move(kernel),
          .examples = {{{{2, 4}, index.shape()}, {{"dim", 1}}, {{1, index}}}}};
}

}  // namespace

Index indexed_axis(Signature& signature) {
  if (signature.operands[0].rank() == 0) throw InputError("needs an operand of rank 1 or more");
  return normalise_axis(signature, "dim", signature.operands[0].rank());
}

Index lookup_axis(Signature& signature) {
  if (!is_integer(signature.operands[1].dtype)) throw InputError("the index must hold integers");
  signature.operands[1].dtype = Dtype::int64;
  return indexed_axis(signature);
}

Cores along_indexed_axis(const Signature& signature) {
  Cores cores = along_dim(signature);
  cores.operands[1] = {0};
  return cores;
}

std::vector<Op> indexing_ops() {
  const std::vector<Attribute> diagonal_attributes{
      {"offset", Attribute::integer, 0}, {"dim1", Attribute::integer, -2}, {"dim2", Attribute::integer, -1}};
  return {
      movement_op({.name = "slice",
                   .attributes = {{"dim", Attribute::integer, 0},
                                  {"start", Attribute::integer, Attr()},
                                  {"end", Attribute::integer, Attr()},
                                  {"step", Attribute::integer, 1}},
                   .shape_rule = slice_rule,
                   .access = always<Access::part>,
                   .examples = {{{{2, 7, 2}}, {{"dim", 1}, {"start", 1}, {"end", -1}, {"step", 2}}}}},
                  sliced),
      movement_op(
          {.name = "narrow",
           .attributes = {{"dim", Attribute::integer}, {"start", Attribute::integer}, {"length", Attribute::integer}},
           .shape_rule = narrow_rule,
           .access = always<Access::part>,
           .examples = {{{{4, 3}}, {{"dim", 0}, {"start", 1}, {"length", 2}}}}},
          sliced),
      movement_op(
          {.name = "diagonal",
           .attributes = diagonal_attributes,
           .shape_rule = diagonal_rule,
           .access = always<Access::part>,
           .examples = {{{{3, 3}}}, {{{3, 2, 3}}, {{"dim1", 2}, {"dim2", 0}}}, {{{2, 3, 4}}, {{"offset", 1}}}}},
          [](const Signature& s) { return diagonal_offsets(s.attrs, s.operands[0].shape, s.results[0].shape); }),
      movement_op({.name = "diag_embed",
                   .attributes = diagonal_attributes,
                   .shape_rule = embedding_rule,
                   .examples = {{{{2, 3}}}, {{{3}}, {{"offset", -1}}}}},
                  [](const Signature& s) {
                    return scattered(s, diagonal_offsets(s.attrs, s.results[0].shape, s.operands[0].shape));
                  }),
      movement_op({.name = "pad",
                   .attributes = {{"pad", Attribute::integers}},
                   .shape_rule = pad_rule,
                   .examples = {{{{2, 3}}, {{"pad", Indices{1, 2, 0, 1}}}}}},
                  padded),
      movement_op({.name = "unfold",
                   .attributes = {{"dimension", Attribute::integer},
                                  {"size", Attribute::integer},
                                  {"step", Attribute::integer}},
                   .shape_rule = unfold_rule,
                   .access = always<Access::part>,
                   .expand = unfold_by_lookup,
                   .examples = {{{{7, 2}}, {{"dimension", 0}, {"size", 3}, {"step", 2}}}}},
                  window_sources),
      triangle_op("tril", [](const Signature& s) { return triangle(s, false); }),
      triangle_op("triu", [](const Signature& s) { return triangle(s, true); }),
      lookup_op("gather", gather_rule, lanewise(whole_tensors, [](auto& lane) { gather(lane); }),
                Tensor({Dtype::int64, {2, 3}}, {3, 0, 3, 1, 2, 0})),
      lookup_op("index_select", index_select_rule,
                lanewise(along_indexed_axis,
                         [](auto& lane) {
                           for (Index i = 0; i < lane.in[1].size(); ++i) {
                             lane.out[0][i] = lane.in[0][checked_index(lane.in[1][i], lane.in[0].size())];
                           }
                         }),
                Tensor({Dtype::int64, {3}}, {2, 0, 2})),
  };
}

}  // namespace assay
