#include "fuzz/spoil.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "fuzz/degenerate.h"
#include "wide/real.h"

namespace assay {

void scatter(Tensor& tensor, const std::vector<double>& values, double share, Random& random) {
  const Index certain = random.below(std::max<Index>(tensor.size(), 1));
  for (Index i = 0; i < tensor.size(); ++i) {
    if (i == certain || random.chance(share)) tensor.set(i, random.choice(values));
  }
}

void mask_rows(Tensor& tensor, Random& random) {
  if (tensor.size() < 2) return;
  const Index length = tensor.shape().back() > 1 ? tensor.shape().back() : tensor.size();
  // An online softmax tends to go wrong where the whole first tile is hidden.
  enum Kind : std::uint8_t { end, front, scattered };
  constexpr Index usual_tile = 64;
  const Kind common = random.choice(std::array{end, front, scattered});
  for (Index start = 0; start < tensor.size(); start += length) {
    const Kind kind = start == 0 && length > usual_tile ? front : common;
    const Index drawn = random.below(length - 1);
    const Index kept = kind != front ? drawn : start == 0 ? length - 1 - drawn / 2 : drawn + 1;
    for (Index i = 0; i < length; ++i) {
      const bool is_hidden = kind == end     ? i > kept
                             : kind == front ? i < kept
                                             : i == kept + 1 || (i != kept && random.chance(0.5));
      if (is_hidden) tensor.set(start + i, -infinity);
    }
  }
}

void raise_peaks(Tensor& tensor, const Domain& domain, Random& random) {
  if (tensor.size() < 2 || domain.high != infinity || domain.low > 0) return;
  const Index length = tensor.shape().back();
  constexpr std::array heights{11.0, 13.5, 8.0};
  for (Index start = 0; start < tensor.size(); start += length) {
    for (Index i = start; i < start + length; ++i) tensor.set(i, tensor.at(i) / 16.0);
    tensor.set(start + random.below(length), heights.at(start / length % heights.size()));
  }
}

void balance_rows(Tensor& tensor, const Domain& domain, Random& random) {
  if (tensor.size() < 2 || domain.high != infinity || domain.low != -infinity || domain.structure != Domain::any)
    return;
  const Index length = tensor.shape().back();
  for (Index start = 0; start < tensor.size(); start += 2 * length) {
    const Indices order = random.permutation(length);
    tensor.set(start + order.back(), 0.0);
    for (Index i = 0; i + 1 < length; i += 2) {
      const auto value = static_cast<double>(1 + random.below(2));
      tensor.set(start + order[i], value);
      tensor.set(start + order[i + 1], -value);
    }
  }
}

void thin_rows(Tensor& tensor, Random& random) {
  if (tensor.size() < 2) return;
  const Index length = tensor.shape().back();
  enum Kind : std::uint8_t { one_of_each_row, whole_rows, scattered };
  const Kind kind = random.choice(std::array{one_of_each_row, whole_rows, scattered});
  // One element stays in any case, since a cotangent of zeros checks nothing.
  const Index certain = random.below(tensor.size());
  for (Index start = 0; start < tensor.size(); start += length) {
    const bool has_certain = certain >= start && certain < start + length;
    const Index chosen = has_certain ? certain : start + random.below(length);
    const bool keeps_row = has_certain || random.chance(0.3);
    for (Index i = start; i < start + length; ++i) {
      const bool stays = kind == whole_rows ? keeps_row : i == chosen || (kind == scattered && random.chance(0.5));
      if (!stays) tensor.set(i, 0.0);
    }
  }
}

void make_uneven(Tensor& tensor, const Domain& domain, bool are_matrices, Random& random) {
  const Shape& shape = tensor.shape();
  if (tensor.size() == 0 || shape.empty()) return;
  const bool by_matrices = are_matrices && shape.size() > 1;
  const TensorType member{tensor.dtype(), Shape(shape.end() - (by_matrices ? 2 : 1), shape.end())};
  const Index length = element_count(member.shape);
  if (random.chance(0.5)) {
    const Index start = random.below(tensor.size() / length) * length;
    const std::complex<double> constant = domain.low < 0 && random.chance(0.5) ? 0 : tensor.at(start);
    const Tensor singular = by_matrices ? degenerate_matrices(member, domain, 1, random) : Tensor();
    for (Index i = 0; i < length; ++i) tensor.set(start + i, by_matrices ? singular.at(i) : constant);
  }
  const double reach =
      std::min(random.choice(std::array{4.0, 10.0, 20.0}), std::log2(largest_finite(tensor.dtype())) / 4);
  // To scale up could leave the op's domain.
  const bool has_room = domain.high == infinity && (domain.low == 0 || domain.low == -infinity);
  if (domain.low > 0) return;
  for (Index start = 0; start < tensor.size(); start += length) {
    const double factor = std::exp2(std::round(random.uniform(-reach, has_room ? reach : 0)));
    for (Index i = start; i < start + length; ++i) tensor.set(i, tensor.at(i) * factor);
  }
}

}  // namespace assay
