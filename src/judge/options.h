#pragma once

#include <cstdint>
#include <memory>

namespace assay {

struct KnownValues;

struct JudgingOptions {
  // Draws projections, and the perturbations under which libraries are compared.
  std::uint64_t seed = 0;
  // Wide multiply-adds that one evaluation of the reference may take.
  double work_limit = 1e7;
  // How many times that the float64 tier may take.
  double float64_allowance = 10;
  // How many times that one evaluation may take, where a large derivative is checked by samples and projections.
  double projection_allowance = 1;
  // Off for cases that will never be seen again.
  bool uses_cache = true;
  // Set for a case of LAPACK's families, which is graded by LAPACK's ratios.
  std::shared_ptr<const KnownValues> ratios;
};

}  // namespace assay
