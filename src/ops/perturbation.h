#pragma once

#include <array>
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

// A sum whose partial results are disturbed as an accumulator's would be.
template <class S>
class Sum {
 public:
  Sum(Perturbation& perturbation, Dtype dtype) : perturbation_(&perturbation), dtype_(dtype) {}

  void add(const S& term) {
    total_ += term;
    ++count_;
    if (perturbation_->kind() == Perturbation::spread) perturbation_->jitter(total_, accumulator_epsilon(dtype_));
    if (perturbation_->kind() == Perturbation::drift) magnitudes_ += std::abs(to_extended(term));
    if (perturbation_->kind() == Perturbation::range) confine_total(term);
  }

  void add_product(const S& a, const S& b) {
    S product = a * b;
    if (perturbation_->kind() == Perturbation::range) confine(product);
    add(product);
  }

  S result() {
    if (perturbation_->kind() != Perturbation::drift) return total_;
    // The gain is n·a·Σ|terms|/2. Its share that is proportional to the total reaches derivatives too.
    const double rate = static_cast<double>(count_) * accumulator_epsilon(dtype_) / 2;
    const Extended cancelled = std::copysign(magnitudes_ - std::abs(to_extended(total_)), to_double(real(total_)));
    return total_ + total_ * rate + from_extended<RealOf<S>>(perturbation_->remember(cancelled * rate));
  }

 private:
  // Libraries add in orders of their own, and the worst takes all terms of one sign first.
  void confine_total(const S& term) {
    std::size_t part = 0;
    S copy = term;
    Perturbation::for_each_part(copy,
                                [&](const auto& x) { one_signed_.at(2 * part++ + (x < 0 ? 1 : 0)) += to_extended(x); });
    part = 0;
    Perturbation::for_each_part(total_, [&](auto& x) {
      for (const Extended sum : {one_signed_.at(2 * part), one_signed_.at(2 * part + 1)}) {
        if (is_floating(dtype_) && std::abs(sum) > largest_finite(accumulator())) x += sum > 0 ? infinity : -infinity;
      }
      ++part;
    });
    confine(total_);
  }

  [[nodiscard]] Dtype accumulator() const { return is_half(dtype_) ? Dtype::float32 : dtype_; }

  void confine(S& x) const {
    if (!is_floating(dtype_)) return;
    Perturbation::for_each_part(
        x, [&](auto& part) { Perturbation::confine(part, Perturbation::range_fate(part, accumulator())); });
  }

  Perturbation* perturbation_;
  Dtype dtype_;
  S total_{};
  Index count_ = 0;
  Extended magnitudes_ = 0;
  // The sums of the positive and of the negative terms, for the real and then the imaginary part.
  std::array<Extended, 4> one_signed_{};
};

}  // namespace assay
