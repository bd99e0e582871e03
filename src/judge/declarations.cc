#include "judge/declarations.h"

#include <algorithm>
#include <cmath>

#include "wide/jacobi.h"

namespace assay {
namespace {

// Flags the matrices of a batch whose columns are dependent, to within rounding.
Flags deficient_matrices(const Array<Wide>& batch, Dtype dtype) {
  const Shape& shape = std::visit([](const auto& dense) -> const Shape& { return dense.shape; }, batch);
  Flags flags(size_of(batch));
  if (shape.size() < 2) return flags;
  Dense<WideComplex> matrix(shape[shape.size() - 2], shape.back());
  const Extended cut_off = epsilon(dtype) * static_cast<Extended>(matrix.rows());
  for (Index start = 0; start < size_of(batch); start += matrix.size()) {
    for (Index i = 0; i < matrix.size(); ++i) matrix[i] = element_as<WideComplex>(batch, start + i);
    const Dense<WideComplex> values = singular_values(matrix);
    const bool has_full_rank =
        matrix.rows() >= matrix.columns() && to_extended(values.data.back().re) > cut_off * to_extended(values[0].re);
    std::fill_n(flags.begin() + start, matrix.size(), !has_full_rank);
  }
  return flags;
}

bool is_negative_zero(Extended x) { return x == 0 && std::signbit(x); }

bool decides(Declaration::Kind kind, Check check, ExtendedComplex z) {
  if (kind == Declaration::zero_derivative) return check != Check::value;
  return kind == Declaration::drops_nan ? has_nan(z) : is_negative_zero(z.real()) || is_negative_zero(z.imag());
}

}  // namespace

Causes declared_causes(Problem& problem, Check check, const Declaration& declaration) {
  const Op* op = find_op(declaration.op);
  return operand_causes(problem, [&](const Node& node, std::size_t position, const Array<Wide>& operand,
                                     const Arrays<Wide>& /*results*/) {
    if (node.op != op) return Flags();
    if (declaration.kind == Declaration::full_column_rank)
      return position == 0 ? deficient_matrices(operand, coarsest_dtype(problem.test().program)) : Flags();
    Flags flags(size_of(operand));
    for (Index i = 0; i < std::ssize(flags); ++i) flags[i] = decides(declaration.kind, check, extended_at(operand, i));
    return flags;
  });
}

}  // namespace assay
