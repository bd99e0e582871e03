#pragma once

#include <cstdint>

namespace assay {

struct JudgingOptions {
  // Draws projections, and the perturbations under which libraries are compared.
  std::uint64_t seed = 0;
  // Wide multiply-adds that one evaluation of the reference may take. The float64 tier gets 10 times as many.
  double work_limit = 1e7;
};

}  // namespace assay
