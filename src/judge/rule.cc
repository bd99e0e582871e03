#include "judge/rule.h"

#include <algorithm>
#include <numbers>

#include "reference/digits.h"
#include "reference/stencil.h"

namespace assay {
namespace {

Reason reason_for(Certainty certainty) {
  if (certainty == Certainty::gauge) return Reason::gauge;
  return certainty == Certainty::unsettled ? Reason::unsettled : Reason::no_derivative;
}

ExtendedComplex confined(ExtendedComplex z, Dtype dtype) {
  const auto confine = [&](Extended x) { return std::abs(x) > largest_finite(dtype) ? x * infinity : x; };
  return {confine(z.real()), confine(z.imag())};
}

bool is_lone_free_branch(const Problem& problem) {
  return problem.is_single_op() && std::ranges::any_of(ops_used(problem.test().program), has_free_branch);
}

ExtendedComplex on_branch_of(ExtendedComplex model, ExtendedComplex z) {
  constexpr Extended turn = 2 * std::numbers::pi_v<Extended>;
  if (!is_finite(model) || !is_finite(z)) return z;
  return {z.real(), z.imag() + turn * std::round((model.imag() - z.imag()) / turn)};
}

class Marker {
 public:
  Marker(Reference& reference, const Field& got, const std::vector<Segment>& segments)
      : reference_(&reference),
        problem_(&reference.quantity().problem()),
        truth_(&reference.truth()),
        got_(&got),
        check_(reference.quantity().check()),
        coarsest_(coarsest_dtype(problem_->test().program)),
        epsilon_(epsilon(coarsest_)),
        margin_(margin_for(coarsest_)),
        has_free_branch_(check_ == Check::value && is_lone_free_branch(*problem_)),
        marks_(got.size()) {
    Index start = 0;
    for (Segment segment : segments) {
      for (Index i = start; i < start + segment.size; ++i) {
        const Extended size = is_finite(truth_->values[i]) ? std::abs(truth_->values[i]) : 0;
        has_lost_entry_ |= !is_finite(truth_->values[i]) || size > largest_finite(segment.dtype) ||
                           truth_->certainties[i] == Certainty::unsettled;
        has_kink_ |= truth_->certainties[i] == Certainty::no_derivative;
        if (size > largest_finite(segment.dtype)) continue;
        largest_truth_ = std::max(largest_truth_, size);
        if (problem_->factorises()) segment.least_magnitude = std::max(segment.least_magnitude, size);
      }
      for (Index i = start; i < start + segment.size && !segment.is_skipped; ++i) open(i, segment);
      start += segment.size;
    }
  }

  std::vector<Mark> finish() && {
    if (check_ == Check::value && !pending_.empty()) set_aside_gauge();
    for (std::size_t stage = 0; stage < replay_stages.size() && !pending_.empty(); ++stage) {
      const Spread& spread = reference_->spread(stage);
      std::erase_if(pending_, [&](const Pending& entry) { return passes(entry, spread.deviations[entry.index]); });
    }
    for (const Pending& entry : pending_) classify(entry);
    return std::move(marks_);
  }

 private:
  struct Pending {
    Index index;
    Dtype dtype;
    // The m of the rule.
    Extended magnitude;
  };

  [[nodiscard]] ExtendedComplex beside(const Mark& mark, ExtendedComplex replay) const {
    return has_free_branch_ ? on_branch_of(mark.right, replay) : replay;
  }

  void open(Index i, const Segment& segment) {
    const ExtendedComplex got = (*got_)[i];
    const ExtendedComplex right = has_free_branch_ ? on_branch_of(got, truth_->values[i]) : truth_->values[i];
    Mark& mark = marks_[i] = {
        .grade = Grade::ok, .right = right, .error = has_nan(right) && has_nan(got) ? 0 : distance(got, right)};
    if (truth_->certainties[i] != Certainty::settled) {
      mark = {.grade = Grade::undecided, .reason = reason_for(truth_->certainties[i]), .has_truth = false};
      return;
    }
    const Extended size = is_finite(right) ? std::max(std::abs(right), std::abs(truth_->values[i])) : 0;
    const Pending entry{i, segment.dtype, std::max(size, segment.least_magnitude)};
    if (!passes(entry, 0)) pending_.push_back(entry);
  }

  bool passes(const Pending& entry, Extended spread) {
    Mark& mark = marks_[entry.index];
    mark.allowed = margin_ * spread;
    if (is_floating(entry.dtype)) {
      // A derivative passes through every dtype of the program on its way.
      const double smallest =
          std::max(smallest_normal(entry.dtype), check_ == Check::value ? 0 : smallest_normal(coarsest_));
      mark.allowed += margin_ * epsilon_ * entry.magnitude + smallest + truth_->uncertainties[entry.index];
    }
    return mark.error <= mark.allowed;
  }

  void set_aside_gauge() {
    if (!problem_->has_gauge()) return;
    std::vector<bool> dependent;
    for (const std::vector<bool>& output : problem_->gauge_dependent()) {
      dependent.insert(dependent.end(), output.begin(), output.end());
    }
    std::erase_if(pending_, [&](const Pending& entry) {
      if (!dependent[entry.index] || !is_finite((*got_)[entry.index])) return false;
      marks_[entry.index] = {.grade = Grade::undecided, .reason = Reason::gauge, .has_truth = false};
      return true;
    });
  }

  void classify(const Pending& entry) {
    Mark& mark = marks_[entry.index];
    const ExtendedComplex got = (*got_)[entry.index];
    mark.reason = excuse(entry);
    if (mark.reason != Reason::none) {
      mark.grade = Grade::undecided;
    } else if (has_nan(mark.right)) {
      mark.grade = Grade::imprecise;
      mark.reason = Reason::swallowed_nan;
    } else if (!is_finite(got)) {
      mark.grade = Grade::nonfinite;
    } else {
      mark.grade = is_near(entry, mark.error) ? Grade::imprecise : Grade::wrong;
    }
  }

  // Why an entry that is off cannot be held against the subject, if there is a reason.
  Reason excuse(const Pending& entry) {
    const Mark& mark = marks_[entry.index];
    const ExtendedComplex got = (*got_)[entry.index];
    if (!is_finite(got) && (has_nan(mark.right) || (!is_finite(mark.right) && is_complex(entry.dtype)))) {
      return Reason::neither_finite;
    }
    if (problem_->factorises()) {
      // Any order of elimination is sound, and each spreads one infinity to other entries.
      if (has_lost_entry_) return Reason::lost_member;
      if (has_kink_) return Reason::kinked_member;
      if (is_swamped(entry)) return Reason::singular;
    }
    if (check_ != Check::value && has_subnormal_input()) return Reason::subnormal_input;
    if (!(is_finite(got) && is_finite(mark.right)) && can_round_to_pole(entry)) return Reason::singular;
    return has_nan(mark.right) ? Reason::none : range_excuse(entry);
  }

  bool can_round_to_pole(const Pending& entry) {
    // A lone op's operands are exact, so there rounding cannot carry them to a pole.
    if (!problem_->factorises() && problem_->is_single_op()) return false;
    const Spread& spread = reference_->spread(replay_stages.size() - 1);
    const Extended size = std::abs(marks_[entry.index].right);
    return spread.fragile[entry.index] || (size > 0 && margin_ * spread.deviations[entry.index] >= size);
  }

  // The excuses that come from the limits of a dtype's range. The truth is not NaN.
  Reason range_excuse(const Pending& entry) {
    const Mark& mark = marks_[entry.index];
    const ExtendedComplex got = (*got_)[entry.index];
    if (!is_finite(got) && can_overflow_when_fused()) return Reason::fused_overflow;
    const bool overflows = std::abs(mark.right) + mark.allowed > largest_finite(entry.dtype);
    if (overflows && !is_floating(entry.dtype)) return Reason::integer_overflow;
    const ExtendedComplex replay = confined(beside(mark, reference_->range_replay()[entry.index]), entry.dtype);
    if (!overflows && distance(replay, mark.right) <= mark.allowed) return {};
    const bool follows = !is_finite(got) || is_near(entry, mark.error) || is_near(entry, distance(got, replay));
    return follows ? Reason::range : Reason::none;
  }

  // Where rounding can change the whole result, the replays no longer bound what else it can do.
  bool is_swamped(const Pending& entry) {
    const Extended spread = margin_ * reference_->spread(replay_stages.size() - 1).deviations[entry.index];
    return largest_truth_ > 0 && spread >= largest_truth_ && marks_[entry.index].error * std::sqrt(epsilon_) <= spread;
  }

  // A fused kernel may move a factor of the program from before a sum to after it.
  bool can_overflow_when_fused() {
    const auto overflows = [](const Tensor& input) {
      const Dtype accumulator = is_half(input.dtype()) ? Dtype::float32 : input.dtype();
      return is_floating(accumulator) &&
             largest_magnitude(input) > largest_finite(accumulator) / static_cast<double>(input.size());
    };
    if (!can_overflow_) {
      can_overflow_ = !problem_->is_single_op() && problem_->mixes_elements() &&
                      std::ranges::any_of(problem_->test().inputs, overflows);
    }
    return *can_overflow_;
  }

  // CPUs compute float16 in float32, where its subnormals are normal.
  bool has_subnormal_input() {
    const auto is_subnormal = [](const Tensor& input) {
      Extent extent;
      extent.include(input);
      return input.dtype() != Dtype::float16 && is_floating(input.dtype()) &&
             extent.smallest < smallest_normal(input.dtype());
    };
    if (!has_subnormal_input_) has_subnormal_input_ = std::ranges::any_of(problem_->test().inputs, is_subnormal);
    return *has_subnormal_input_;
  }

  // Whether the error is within W, which a formula that is right but unstable can reach.
  bool is_near(const Pending& entry, Extended error) {
    const Mark& mark = marks_[entry.index];
    if (!std::isfinite(error) || !is_floating(entry.dtype)) return error <= mark.allowed;
    const bool vanishes = check_ != Check::value && mark.right == ExtendedComplex();
    Extended bound = mark.allowed + margin_ * epsilon_ * largest_truth_ +
                     std::sqrt(epsilon_) * ((is_half(coarsest_) ? 0 : entry.magnitude) + (vanishes ? zero_scale() : 0));
    if (error <= bound) return true;
    const Extended drift = distance(beside(mark, reference_->drift_replay()[entry.index]), mark.right);
    if (std::isfinite(drift)) bound += drift;
    return error <= bound + margin_ * epsilon_ * std::max<Extended>(reference_->ordinary_size() - largest_truth_, 0);
  }

  // The Z of the rule.
  Extended zero_scale() {
    if (zero_scale_) return *zero_scale_;
    const Extended largest_input = extent_of(problem_->test().inputs).largest;
    return zero_scale_.emplace(truth_->largest_output * reference_->quantity().probe_size() /
                               std::pow(largest_input > 0 ? largest_input : 1, derivative_order(check_)));
  }

  Reference* reference_;
  Problem* problem_;
  const Truth* truth_;
  const Field* got_;
  Check check_;
  Dtype coarsest_;
  Extended epsilon_;
  Extended margin_;
  bool has_free_branch_;
  Extended largest_truth_ = 0;
  // Whether the truth of some entry is no number of its dtype.
  bool has_lost_entry_ = false;
  bool has_kink_ = false;
  std::optional<bool> has_subnormal_input_;
  std::optional<bool> can_overflow_;
  std::optional<Extended> zero_scale_;
  std::vector<Mark> marks_;
  // The entries that have not passed yet.
  std::vector<Pending> pending_;
};

}  // namespace

bool has_free_branch(std::string_view op) { return op == "logaddexp" || op == "logsumexp" || op == "logcumsumexp"; }

std::vector<Mark> mark_entries(Reference& reference, const Field& got, const std::vector<Segment>& segments) {
  return Marker(reference, got, segments).finish();
}

bool zeros_would_pass(const std::vector<Mark>& marks) {
  return std::ranges::any_of(marks, [](const Mark& mark) { return mark.right != ExtendedComplex(); }) &&
         std::ranges::all_of(marks, [](const Mark& mark) { return std::abs(mark.right) <= mark.allowed; });
}

bool is_singular(Reference& values) {
  const Truth& truth = values.truth();
  const Spread& spread = values.spread(replay_stages.size() - 1);
  const Extended margin = margin_for(coarsest_dtype(values.quantity().problem().test().program));
  for (std::size_t i = 0; i < truth.values.size(); ++i) {
    if (truth.certainties[i] != Certainty::settled || !is_finite(truth.values[i]) || spread.fragile[i]) return true;
    if (spread.deviations[i] > 0 && margin * spread.deviations[i] >= truth.largest_output) return true;
  }
  return false;
}

}  // namespace assay
