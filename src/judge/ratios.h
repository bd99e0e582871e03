#pragma once

#include <optional>
#include <vector>

#include "judge/verdict.h"
#include "program/case.h"
#include "wide/complex.h"
#include "wide/dense.h"

namespace assay {

// Eleven more bits than float64, and a range in which no product of its numbers overflows.
using ExtendedMatrix = Dense<ExtendedComplex>;

ExtendedMatrix product(const ExtendedMatrix& a, const ExtendedMatrix& b);

// What is known of a matrix's singular values or eigenvalues, besides the matrix.
struct KnownValues {
  // Those that it was made from.
  std::optional<std::vector<Extended>> spectrum;
  // Those that the same library gave together with vectors.
  std::optional<Tensor> with_vectors;
};

// Grades one svd, svdvals, eigh, eigvalsh, qr, lu, cholesky or solve of one matrix by LAPACK's test ratios, which are
// errors in units of what a backward-stable routine makes. The evidence's error is the worst ratio.
Verdict grade_by_ratios(const Case& test, const std::vector<Tensor>& results, const KnownValues& known);

// Whether the op is defined for every matrix, so that a library has no ground to decline one.
bool takes_every_matrix(const Case& test);

}  // namespace assay
