#pragma once

#include <string>
#include <vector>

#include "fuzz/test_matrices.h"

namespace assay {

// An error in units of what a backward-stable routine makes. NaN counts as infinite.
struct Ratio {
  std::string condition;
  double size = 0;
};

// `op` is svd, svdvals, eigh, eigvalsh, qr, lu, cholesky or solve. `results` have its shapes. `other_values` are those
// that the same library gave together with vectors, if it did.
std::vector<Ratio> ratios_of(const std::string& op, const std::vector<Tensor>& inputs,
                             const std::vector<Tensor>& results, const std::optional<std::vector<Extended>>& spectrum,
                             const Tensor* other_values = nullptr);

// A ratio at or above it fails.
double threshold_of(const std::string& op);

}  // namespace assay
