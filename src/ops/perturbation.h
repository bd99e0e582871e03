#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "tensor/random.h"
#include "wide/dense.h"

namespace assay {

// What a replay does to an evaluation, to measure what rounding in a narrow dtype can cause.
//
// A copy replays the same disturbance, which keeps it fixed across a finite-difference stencil. For that, a kernel must
// make the same calls here whatever its data, and whatever depends on the data goes through `remember`.
class Perturbation {
 public:
  enum Kind : std::uint8_t {
    none,
    spread,    // Random rounding errors.
    textbook,  // What textbook formulas and derivative rules lose, and sums that are really added in their dtype.
    range,     // Subnormal results vanish, and those that overflow become infinite.
    gauge,     // Factorisations choose other signs, phases and bases.
    snap,      // Sums and factors that cancel to within rounding are exactly zero.
  };

  Perturbation() = default;
  // Every random rounding error is multiplied by `gain`. `replay` numbers the replays of one check.
  Perturbation(Kind kind, std::uint64_t seed, double gain = 1, std::uint64_t replay = 0)
      : kind_(kind), random_(seed), gain_(gain), replay_(replay) {
    if (kind != none) start_remembering();
  }

  // Lets copies recall the next evaluation, even if nothing is disturbed.
  void start_remembering() {
    if (!memory_) memory_ = std::make_shared<Memory>();
  }

  // The disturbance of one task of the fast tier, which runs beside others and remembers nothing.
  [[nodiscard]] Perturbation for_task(std::uint64_t seed) const {
    Perturbation own;
    own.kind_ = kind_;
    own.gain_ = gain_;
    own.replay_ = replay_;
    own.tie_flag_ = tie_flag_;
    own.task_seed_ = seed;
    own.start_lane(0);
    return own;
  }
  // Makes a task's draws depend on the lane alone, so that a lane's value and its derivative get the same ones.
  void start_lane(Index lane) { random_ = Random(Random(task_seed_ + lane).bits()); }

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] double gain() const { return gain_; }
  [[nodiscard]] std::uint64_t replay() const { return replay_; }
  Random& random() { return random_; }

  // Has `note_tie` set the flag, which must outlive the evaluation.
  void watch_ties(std::atomic<bool>& flag) { tie_flag_ = &flag; }
  // Says that a derivative was taken where a formula branches, so that it may be just one of several.
  void note_tie() const {
    if (tie_flag_ != nullptr) *tie_flag_ = true;
  }

  // Stores `value` in the first evaluation, and returns that stored value in copies. No copy may start before it ends.
  Extended remember(Extended value) {
    if (!memory_) return value;
    if (position_ == memory_->sizes.size()) memory_->sizes.push_back(value);
    return memory_->sizes[position_++];
  }

  // Puts x back where it lay in the first evaluation.
  void hold(Wide& x) {
    if (!memory_) return;
    if (centre_position_ == memory_->centres.size()) memory_->centres.push_back(x);
    x = memory_->centres[centre_position_++];
  }

  // How far x lies from where it lay in the first evaluation. It is zero for a number that is not finite, and in the
  // fast tier, where a taped zero still carries the derivative of x.
  template <class S>
  S offset(S x) {
    for_each_part(x, [&]<class R>(R& part) {
      if constexpr (std::same_as<R, Wide>) {
        Wide centre = part;
        hold(centre);
        part -= centre;
        if (isfinite(part)) return;
      }
      if constexpr (std::same_as<R, Taped>) {
        if (isfinite(part)) return void(part.value = 0);
      }
      part = R();
    });
    return x;
  }

  // Leaves x as it is, and multiplies the derivatives that pass through it by 1 + δ, with |δ| at most `bound`.
  template <class S>
  void stretch(S& x, double bound) {
    if (kind_ != textbook) return;
    const S by = offset(x) * random_.uniform(-bound, bound);
    if (TapedScalar<S> || !is_zero(by)) x += by;
  }

  // A random polynomial in the offset `along`, which puts an error of up to `losses[n]` in the derivative of order n.
  template <class S>
  S slip(const S& along, const std::array<Extended, 4>& losses) {
    S total{};
    S power(1);
    for (std::size_t order = 0; order < (WideScalar<S> ? losses.size() : 2); ++order) {
      const Extended loss = remember(std::isfinite(losses.at(order)) ? losses.at(order) : 0);
      const double sign = random_.sign();
      total += power * from_extended<RealOf<S>>(loss * sign * random_.uniform(0.5, 1));
      power *= along / static_cast<double>(order + 1);
    }
    return total;
  }

  // In a `snap` replay, sets x to zero if it is no larger than `noise`.
  template <class S>
  void snap_to_zero(S& x, Extended noise) const {
    if (kind_ == snap && std::isfinite(noise) && std::abs(to_extended(x)) <= noise) x = S();
  }

  // Disturbs a number that is stored in `dtype`.
  template <class S>
  void round(S& x, Dtype dtype) {
    if (!is_floating(dtype)) return;
    if (kind_ == spread) jitter(x, epsilon(dtype));
    if (kind_ != range) return;
    // Flushing one part of a number that is normal would take that part's derivative with it.
    const bool is_normal = std::abs(to_extended(x)) >= smallest_normal(dtype);
    for_each_part(x, [&](auto& part) {
      confine(part, remember(std::max<Extended>(range_fate(part, dtype), is_normal ? 1 : 0)));
    });
  }

  template <class S>
  void round_all(Dense<S>& a, Dtype dtype) {
    if constexpr (std::same_as<RealOf<S>, double>) {
      if (kind_ == spread && is_floating(dtype)) return jitter_parts(parts_of(a), epsilon(dtype));
    }
    for (Index i = 0; (kind_ == spread || kind_ == range) && i < a.size(); ++i) round(a[i], dtype);
  }

  // Disturbs an input or a probe. float16 is computed in float32, where its subnormals are normal.
  template <class S>
  void load(S& x, Dtype dtype) {
    if (kind_ != range) return round(x, dtype);
    if (is_floating(dtype) && dtype != Dtype::float16)
      for_each_part(x, [&](auto& part) { confine(part, range_fate(part, dtype)); });
  }

  // Disturbs a matrix as a backward-stable algorithm would, whose errors add up over `steps` updates or terms.
  template <class S>
  void shake(Dense<S>& a, Dtype dtype, Index steps) {
    if (kind_ != spread || !is_floating(dtype)) return;
    constexpr Extended few_steps = 64;
    // Those errors go with the norm of a column. The largest of many normal numbers is over three times their root
    // mean square, and that of evenly sized ones is not.
    constexpr Extended usual_peak = 3;
    const Extended largest = largest_finite_in(a);
    Extended squares = 0;
    for (const S& x : a.data) squares += isfinite(x) && largest > 0 ? std::norm(to_extended(x) / largest) : 0;
    const Extended evenness = usual_peak * std::sqrt(squares / std::max<Extended>(a.size(), 1));
    const Extended growth = std::sqrt(steps / few_steps) * std::max<Extended>(evenness, 1);
    add_noise(a, dtype, gain_ * remember(std::max<Extended>(growth, 1)) * epsilon(dtype));
  }

  // Adds to each element a random error of up to `share` times the largest finite element.
  template <class S>
  void add_noise(Dense<S>& a, Dtype dtype, Extended share) {
    const auto size = from_extended<RealOf<S>>(remember(largest_finite_in(a)) * share);
    for (S& x : a.data) {
      const double re = random_.uniform(-1, 1);
      x += from_parts<S>(re, is_complex(dtype) ? random_.uniform(-1, 1) : 0) * size;
    }
  }

  template <class S>
  static Extended largest_finite_in(const Dense<S>& a) {
    Extended largest = 0;
    for (const S& x : a.data) largest = isfinite(x) ? std::max<Extended>(largest, std::abs(to_extended(x))) : largest;
    return largest;
  }

  // Multiplies each part by 1 + δ, with |δ| at most `bound`.
  template <class S>
  void jitter(S& x, double bound) {
    for_each_part(x, [&](auto& part) {
      const double delta = gain_ * random_.uniform(-bound, bound);
      if constexpr (FastScalar<S>) {
        part *= 1 + delta;
      } else if (isfinite(part) && !is_zero(part)) {
        part += part * delta;
      }
    });
  }
  void jitter_parts(std::span<double> parts, double bound) { jitter_each(parts, gain_ * bound, random_); }

  // The factor that the dtype's range applies to x: 0 for underflow, infinity for overflow, and otherwise 1.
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
  struct Memory {
    std::vector<Extended> sizes;
    std::vector<Wide> centres;
  };

  Kind kind_ = none;
  Random random_{0};
  std::uint64_t task_seed_ = 0;
  double gain_ = 1;
  std::uint64_t replay_ = 0;
  std::atomic<bool>* tie_flag_ = nullptr;
  std::shared_ptr<Memory> memory_;
  std::size_t position_ = 0;
  std::size_t centre_position_ = 0;
};

}  // namespace assay
