#include "ops/rules.h"

#include <algorithm>

namespace assay {

Index normal_axis(Index axis, Index rank) {
  const Index count = std::max<Index>(rank, 1);
  if (axis < -count || axis >= count) throw InputError("axis {} is out of range for rank {}", axis, rank);
  return axis < 0 ? axis + count : axis;
}

Axes normal_axes(const Axes& axes, Index rank) {
  Axes result;
  for (const Index axis : axes) {
    const Index normal = normal_axis(axis, rank);
    if (std::ranges::count(result, normal) > 0) throw InputError("axis {} appears twice", normal);
    result.push_back(normal);
  }
  return rank == 0 ? Axes() : result;
}

Index normalise_axis(Signature& signature, const std::string& name, Index rank) {
  const Index axis = normal_axis(signature.attrs[name].integer(), rank);
  signature.attrs.set(name, axis);
  return axis;
}

Shape joined(Shape front, const Shape& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

Shape reduced_shape(const Signature& signature, const Axes& axes) {
  Shape shape = signature.operands[0].shape;
  if (!signature.attrs["keepdim"].flag()) return pick(shape, other_axes(axes, std::ssize(shape)));
  for (const Index axis : axes) shape[axis] = 1;
  return shape;
}

void reduction_rule(Signature& signature) {
  const TensorType& x = signature.operands[0];
  const Attr& dim = signature.attrs["dim"];
  Axes axes = dim.is_null() || dim.integers().empty() ? counting(x.rank()) : normal_axes(dim.integers(), x.rank());
  std::ranges::sort(axes);
  signature.attrs.set("dim", axes);
  signature.results = {{x.dtype, reduced_shape(signature, axes)}};
}

void real_reduction_rule(Signature& signature) {
  reduction_rule(signature);
  signature.results[0].dtype = real_dtype(signature.results[0].dtype);
}

void along_dim_rule(Signature& signature) {
  normalise_axis(signature, "dim", signature.operands[0].rank());
  signature.results = {signature.operands[0]};
}

MatrixBatch matrix_batch(const TensorType& type) {
  if (type.rank() < 2) throw InputError("needs a matrix or a batch of them, not shape {}", describe(type.shape));
  return {type.dtype, Shape(type.shape.begin(), type.shape.end() - 2), type.shape[type.rank() - 2], type.shape.back()};
}

MatrixBatch square_batch(const TensorType& type) {
  MatrixBatch matrices = matrix_batch(type);
  if (matrices.rows != matrices.columns) throw InputError("needs square matrices, not shape {}", describe(type.shape));
  return matrices;
}

void square_rule(Signature& signature) {
  square_batch(signature.operands[0]);
  signature.results = {signature.operands[0]};
}

double cubic_cost(const Signature& signature) {
  const TensorType& a = signature.operands[0];
  return static_cast<double>(element_count(a.shape)) * static_cast<double>(matrix_batch(a).shorter());
}

}  // namespace assay
