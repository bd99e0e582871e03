#include "ops/domain.h"

namespace assay {
namespace {

double moved_inside(double x, const Domain& domain) {
  for (const double candidate : {x, -x, domain.low + std::abs(x)}) {
    if (candidate > domain.low && candidate < domain.high) return candidate;
  }
  return domain.low + (domain.high - domain.low) * std::abs(x);
}

void impose_structure(Tensor& tensor, Domain::Structure structure) {
  const Shape& shape = tensor.shape();
  if (structure == Domain::any || shape.size() < 2 || shape.back() != shape[shape.size() - 2]) return;
  const Index n = shape.back();
  for (Index start = 0; start < tensor.size(); start += n * n) {
    for (Index i = 0; i < n; ++i) {
      const Index diagonal = start + i * n + i;
      std::complex<double> entry = tensor.at(diagonal);
      if (structure == Domain::cholesky_factor) entry = std::abs(entry);
      if (structure >= Domain::hermitian) {
        entry = structure == Domain::hermitian ? entry.real() : std::abs(entry.real());
        for (Index j = 0; j < i; ++j) tensor.set(start + j * n + i, std::conj(tensor.at(start + i * n + j)));
      }
      // A dominant diagonal keeps the matrix far from singular.
      const double dominance = (is_complex(tensor.dtype()) ? 3 : 2) * static_cast<double>(n);
      tensor.set(diagonal, structure == Domain::hermitian ? entry : entry * dominance);
    }
  }
}

}  // namespace

Tensor ordinary_tensor(const TensorType& type, const Domain& domain, Random& random) {
  Tensor tensor = balanced_tensor(type, random);
  for (Index i = 0; !is_complex(type.dtype) && i < tensor.size(); ++i) {
    tensor.set(i, moved_inside(tensor.at(i).real(), domain));
  }
  impose_structure(tensor, domain.structure);
  return tensor;
}

}  // namespace assay
