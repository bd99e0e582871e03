#include "ops/gauge.h"

#include <utility>

namespace assay {

Defect orthonormality(std::string condition, const WideMatrix& q) {
  return {std::move(condition), largest_entry(adjoint(q) * q - identity<WideComplex>(q.columns(), q.columns())), 1};
}

}  // namespace assay
