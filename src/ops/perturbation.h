#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "tensor/random.h"
#include "wide/dense.h"

namespace assay {

// What a replay does to an evaluation, to measure what rounding in a narrow dtype can cause (docs/grading.md).
//
// A copy replays the same disturbance, which keeps it fixed across a finite-difference stencil. For that, a kernel must
// make the same calls here whatever its data, and whatever depends on the data goes through `remember`.
class Perturbation {
 public:
  enum Kind : std::uint8_t {
    none,
    spread,  // Random rounding errors.
    drift,   // Sums round the same way at every step.
    range,   // Subnormal results vanish, and those that overflow become infinite.
    gauge,   // Factorisations choose other signs, phases and bases.
  };

  Perturbation() = default;
  Perturbation(Kind kind, std::uint64_t seed) : kind_(kind), random_(seed) {
    if (kind != none) memory_ = std::make_shared<std::vector<Extended>>();
  }

  [[nodiscard]] Kind kind() const { return kind_; }
  Random& random() { return random_; }

  // The value that the first evaluation gave at this point. That evaluation ends before any copy starts.
  Extended remember(Extended value) {
    if (position_ == memory_->size()) memory_->push_back(value);
    return (*memory_)[position_++];
  }

  // Disturbs a number that is stored in `dtype`.
  template <class S>
  void round(S& x, Dtype dtype) {
    if (!is_floating(dtype)) return;
    if (kind_ == spread) jitter(x, epsilon(dtype));
    if (kind_ == range) for_each_part(x, [&](auto& part) { confine(part, remember(range_fate(part, dtype))); });
  }

  // Disturbs a matrix as a backward-stable algorithm would.
  template <class S>
  void shake(Dense<S>& a, Dtype dtype) {
    if (kind_ != spread || !is_floating(dtype)) return;
    Extended largest = 0;
    for (const S& x : a.data) largest = isfinite(x) ? std::max(largest, std::abs(to_extended(x))) : largest;
    const auto size = from_extended<RealOf<S>>(remember(largest) * epsilon(dtype));
    for (S& x : a.data) {
      const double re = random_.uniform(-1, 1);
      x += from_parts<S>(re, is_complex(dtype) ? random_.uniform(-1, 1) : 0) * size;
    }
  }

  // Multiplies each part by 1 + δ, with |δ| at most `bound`.
  template <class S>
  void jitter(S& x, double bound) {
    for_each_part(x, [&](auto& part) {
      const double delta = random_.uniform(-bound, bound);
      if (isfinite(part) && !is_zero(part)) part += part * delta;
    });
  }

  // The factor that the dtype's range applies: 0, 1 or infinity.
  template <Real R>
  static Extended range_fate(const R& x, Dtype dtype) {
    const double size = std::abs(to_double(x));
    if (size > largest_finite(dtype)) return infinity;
    return size < smallest_normal(dtype) && !is_zero(x) ? 0 : 1;
  }

  template <Real R>
  static void confine(R& x, Extended fate) {
    if (fate != 1) x *= static_cast<double>(fate);
  }

  template <class S, class Visit>
  static void for_each_part(S& x, Visit visit) {
    if constexpr (Real<S>) {
      visit(x);
    } else {
      visit(x.re);
      visit(x.im);
    }
  }

 private:
  Kind kind_ = none;
  Random random_{0};
  std::shared_ptr<std::vector<Extended>> memory_;
  std::size_t position_ = 0;
};

}  // namespace assay
