#include "tensor/random.h"

#include <cmath>
#include <numbers>
#include <utility>

#include "base/hash.h"
#include "base/vectorised.h"

namespace assay {
namespace {

template <class Draw>
Tensor filled(const TensorType& type, Draw draw) {
  Tensor tensor(type);
  for (Index i = 0; i < tensor.size(); ++i) {
    const double real = draw();
    tensor.set(i, {real, is_complex(type.dtype) ? draw() : 0});
  }
  return tensor;
}

ASSAY_VECTORISED Random fill_uniform(std::span<float> elements, double low, double high, Random random) {
  for (float& element : elements) element = static_cast<float>(random.uniform(low, high));
  return random;
}

}  // namespace

Random::Random(std::uint64_t seed, std::string_view label) : state_(derive_seed(seed, label)) {}

double Random::normal() {
  const double radius = std::sqrt(-2 * std::log(1 - uniform(0, 1)));
  return radius * std::cos(uniform(0, 2 * std::numbers::pi));
}

Indices Random::permutation(Index count) {
  Indices order = counting(count);
  for (Index i = count - 1; i > 0; --i) std::swap(order[i], order[below(i + 1)]);
  return order;
}

Tensor normal_tensor(const TensorType& type, double deviation, Random& random) {
  return filled(type, [&] { return deviation * random.normal(); });
}

Tensor uniform_tensor(const TensorType& type, double low, double high, Random& random) {
  if (type.dtype != Dtype::float32) return filled(type, [&] { return random.uniform(low, high); });
  Tensor tensor(type);
  random = fill_uniform(tensor.elements<float>(), low, high, random);
  return tensor;
}

Tensor balanced_tensor(const TensorType& type, Random& random) {
  return filled(type, [&] {
    const double sign = random.sign();
    return sign * random.uniform(0.5, 1 - epsilon(type.dtype));
  });
}

}  // namespace assay
