#include "tensor/tensor.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <utility>

#include "tensor/float8.h"

namespace assay {
namespace {

template <class T>
T load(std::span<const std::byte> bytes, Index index) {
  T value;
  std::memcpy(&value, &bytes[index * sizeof(T)], sizeof(T));
  return value;
}

template <class T>
void store(std::span<std::byte> bytes, Index index, T value) {
  std::memcpy(&bytes[index * sizeof(T)], &value, sizeof(T));
}

template <class T, class Convert = std::identity>
void widen(std::span<const T> stored, Index first, std::span<double> parts, Convert convert = {}) {
  for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = static_cast<double>(convert(stored[first + i]));
}

float from_bfloat16(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }

}  // namespace

Tensor::Tensor(TensorType type)
    : type_(std::move(type)), size_(element_count(type_.shape)), bytes_(size_ * byte_size(type_.dtype)) {}

Tensor::Tensor(TensorType type, const std::vector<double>& elements) : Tensor(std::move(type)) {
  for (Index i = 0; i < size_; ++i) set(i, elements.at(i));
}

std::complex<double> Tensor::at(Index index) const {
  switch (dtype()) {
    case Dtype::boolean:
      return load<std::uint8_t>(bytes_, index) != 0 ? 1 : 0;
    case Dtype::int8:
      return load<std::int8_t>(bytes_, index);
    case Dtype::uint8:
      return load<std::uint8_t>(bytes_, index);
    case Dtype::float8_e4m3fn:
    case Dtype::float8_e5m2:
      return from_float8(dtype(), load<std::uint8_t>(bytes_, index));
    case Dtype::int32:
      return load<std::int32_t>(bytes_, index);
    case Dtype::int64:
      return static_cast<double>(load<std::int64_t>(bytes_, index));
    case Dtype::float16:
      return static_cast<double>(load<_Float16>(bytes_, index));
    case Dtype::bfloat16:
      return from_bfloat16(load<std::uint16_t>(bytes_, index));
    case Dtype::float32:
      return load<float>(bytes_, index);
    case Dtype::float64:
      return load<double>(bytes_, index);
    case Dtype::complex64:
      return load<std::complex<float>>(bytes_, index);
    case Dtype::complex128:
      break;
  }
  return load<std::complex<double>>(bytes_, index);
}

void Tensor::set(Index index, std::complex<double> value) {
  const double real = round_to(dtype(), value.real());
  switch (dtype()) {
    case Dtype::boolean:
      return store(bytes_, index, static_cast<std::uint8_t>(real));
    case Dtype::int8:
    case Dtype::uint8:
      return store(bytes_, index, static_cast<std::uint8_t>(static_cast<std::int64_t>(real)));
    case Dtype::float8_e4m3fn:
    case Dtype::float8_e5m2:
      return store(bytes_, index, to_float8(dtype(), real));
    case Dtype::int32:
      return store(bytes_, index, static_cast<std::int32_t>(real));
    case Dtype::int64:
      return store(bytes_, index, static_cast<std::int64_t>(real));
    case Dtype::float16:
      return store(bytes_, index, static_cast<_Float16>(real));
    case Dtype::bfloat16:
      return store(bytes_, index,
                   static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(static_cast<float>(real)) >> 16U));
    case Dtype::float32:
      return store(bytes_, index, static_cast<float>(real));
    case Dtype::float64:
      return store(bytes_, index, real);
    case Dtype::complex64:
      return store(bytes_, index, std::complex<float>(value));
    case Dtype::complex128:
      return store(bytes_, index, value);
  }
}

void Tensor::read(Index first, std::span<double> parts) const {
  const Index start = is_complex(dtype()) ? 2 * first : first;
  const Dtype part = real_dtype(dtype());
  if (part == Dtype::float64) return widen(elements<double>(), start, parts);
  if (part == Dtype::float32) return widen(elements<float>(), start, parts);
  if (part == Dtype::bfloat16) return widen(elements<std::uint16_t>(), start, parts, from_bfloat16);
  for (Index i = 0; i < std::ssize(parts); ++i) parts[i] = at(first + i).real();
}

double largest_magnitude(const Tensor& tensor) {
  double largest = 0;
  for_each_element(tensor, [&](auto x) {
    if (const double magnitude = std::abs(x); magnitude > largest && std::isfinite(magnitude)) largest = magnitude;
  });
  return largest;
}

}  // namespace assay
