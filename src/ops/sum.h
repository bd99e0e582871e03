#pragma once

#include <array>

#include "ops/perturbation.h"

namespace assay {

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
