#include "fuzz/test_matrices.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

namespace assay {
namespace {

using Family = MatrixFamily;

Extended scale_of(const Family& family, Dtype dtype, Index longer) {
  const Extended tiny = smallest_normal(dtype);
  const Extended eps = epsilon(dtype);
  const auto order = static_cast<Extended>(longer);
  return std::array<Extended, 5>{1, eps / std::sqrt(tiny) / order, std::sqrt(tiny) * order / eps, eps / tiny,
                                 tiny / eps}
      .at(family.size);
}

std::vector<Extended> spectrum_of(const Family& family, Dtype dtype, Index count) {
  const auto order = static_cast<Extended>(count);
  // Rounding must leave an invertible matrix invertible, and the smallest value of a tiny one normal.
  Extended condition = 1 / Extended(epsilon(dtype));
  if (family.symmetry == Family::invertible || family.symmetry == Family::definite) condition /= 10 * order;
  if (family.size >= Family::near_overflow) condition = order;
  std::vector<Extended> values(count, family.form == Family::zero ? 0 : 1);
  for (Index i = 1; i < count && family.form > Family::identity; ++i) {
    const Extended t = static_cast<Extended>(i) / (order - 1);
    values[i] = std::array{1 - t * (1 - 1 / condition), std::pow(condition, -t), 1 / condition}.at(family.spectrum);
  }
  return values;
}

ExtendedComplex drawn_entry(Dtype dtype, Random& random) {
  const Extended real = random.uniform(-1, 1);
  return {real, is_complex(dtype) ? random.uniform(-1, 1) : 0};
}

ExtendedComplex drawn_phase(Dtype dtype, Random& random) {
  const ExtendedComplex z = drawn_entry(dtype, random);
  return z / std::abs(z);
}

// A product of random reflections.
ExtendedMatrix unitary(Index order, Dtype dtype, Random& random) {
  ExtendedMatrix q = identity<ExtendedComplex>(order, order);
  for (Index k = order - 1; k >= 0; --k) {
    std::vector<ExtendedComplex> v(order);
    Extended length = 0;
    for (Index i = k; i < order; ++i) length += std::norm(v[i] = drawn_entry(dtype, random));
    for (Index j = k; j < order; ++j) {
      ExtendedComplex overlap;
      for (Index i = k; i < order; ++i) overlap += std::conj(v[i]) * q(i, j);
      for (Index i = k; i < order; ++i) q(i, j) -= v[i] * overlap * (2 / length);
    }
  }
  return q;
}

ExtendedMatrix with_spectrum(const Family& family, const TensorType& type, std::vector<Extended>& values,
                             Random& random) {
  ExtendedMatrix a(type.shape);
  for (Index i = 0; i < std::ssize(values); ++i) {
    const bool has_signs = family.form > Family::identity;
    if (has_signs && family.symmetry == Family::hermitian) values[i] *= random.sign();
    a(i, i) = values[i] * (has_signs && family.symmetry < Family::hermitian ? drawn_phase(type.dtype, random) : 1);
  }
  for (Index i = 1; i < a.rows() && family.form == Family::tridiagonal; ++i) {
    const ExtendedComplex fraction = drawn_entry(type.dtype, random) / Extended(3);
    a(i, i - 1) = fraction * std::sqrt(values[i] * values[i - 1]);
  }
  if (family.form != Family::rotated) return a;
  const ExtendedMatrix left = unitary(a.rows(), type.dtype, random);
  const ExtendedMatrix right = family.symmetry >= Family::hermitian ? left : unitary(a.columns(), type.dtype, random);
  return product(product(left, a), adjoint(right));
}

ExtendedMatrix without_spectrum(const Family& family, const TensorType& type, Random& random) {
  const Extended eps = epsilon(type.dtype);
  return tabulate<ExtendedComplex>(type.shape[0], type.shape[1], [&](Index i, Index j) -> ExtendedComplex {
    if (family.form == Family::uniform) return drawn_entry(type.dtype, random);
    if (j != i && j != i + 1) return 0;
    const Extended size = std::pow(eps, random.uniform(-2, 2));
    return size * drawn_phase(type.dtype, random);
  });
}

}  // namespace

std::string MatrixFamily::size_name() const {
  return std::array{"of ordinary size", "scaled up", "scaled down", "near overflow", "near underflow"}.at(size);
}

std::string MatrixFamily::name() const {
  const char* shape =
      std::array{"zero", "identity", "diagonal", "rotated", "uniform", "bidiagonal", "tridiagonal"}.at(form);
  const bool has_spectrum = form == diagonal || form == rotated || form == tridiagonal;
  return fmt::format("{}{}{}{}", symmetry == definite ? "definite " : "", shape,
                     has_spectrum ? std::array{" linear", " geometric", " clustered"}.at(spectrum) : "",
                     size == unit ? "" : ", " + size_name());
}

std::vector<MatrixFamily> matrix_families(MatrixFamily::Symmetry symmetry) {
  std::vector<Family> families{{Family::identity}};
  const bool may_be_singular = symmetry == Family::general || symmetry == Family::hermitian;
  if (may_be_singular) families.push_back({Family::zero});
  for (const Family::Form form : {Family::diagonal, Family::rotated, Family::uniform}) {
    if (form == Family::uniform && symmetry == Family::definite) continue;
    for (const Family::Size size : {Family::unit, Family::large, Family::small})
      families.push_back({form, Family::linear, size});
    if (form == Family::uniform) continue;
    for (const Family::Spectrum spectrum : {Family::geometric, Family::clustered}) families.push_back({form, spectrum});
  }
  for (const Family::Size size : {Family::near_overflow, Family::near_underflow})
    families.push_back({Family::rotated, Family::linear, size});
  if (symmetry == Family::general) families.push_back({Family::bidiagonal});
  if (symmetry == Family::definite) families.push_back({Family::tridiagonal, Family::geometric});
  for (Family& family : families) family.symmetry = symmetry;
  return families;
}

TestMatrix test_matrix(const MatrixFamily& family, const TensorType& type, Random& random) {
  std::vector<Extended> values = spectrum_of(family, type.dtype, std::min(type.shape[0], type.shape[1]));
  const bool is_drawn = family.form == Family::uniform || family.form == Family::bidiagonal;
  const ExtendedMatrix a =
      is_drawn ? without_spectrum(family, type, random) : with_spectrum(family, type, values, random);
  const Extended scale = scale_of(family, type.dtype, std::max(a.rows(), a.columns()));
  TestMatrix made{Tensor(type)};
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index j = 0; j < a.columns(); ++j) {
      ExtendedComplex entry = a(i, j);
      if (family.symmetry >= Family::hermitian && j >= i) entry = j == i ? entry.real() : std::conj(a(j, i));
      made.tensor.set(i * a.columns() + j, std::complex<double>(entry * scale));
    }
  }
  for (Extended& value : values) value *= scale;
  if (family.form < Family::uniform) made.spectrum = std::move(values);
  return made;
}

}  // namespace assay
