#include "judge/judge.h"

#include <fmt/format.h>

#include <algorithm>

#include "judge/conduct.h"
#include "judge/factors.h"
#include "judge/own_gradient.h"
#include "judge/projections.h"
#include "judge/rule.h"
#include "judge/screen.h"
#include "program/input_domains.h"
#include "reference/evaluate.h"

namespace assay {
namespace {

// Each as a multiple of the work limit.
constexpr double estimate_allowance = 5;
constexpr double settling_allowance = 20;
// Replays of more elements than this would not fit in memory.
constexpr Index most_graded_elements = 1 << 22;

Index total_size(const std::vector<Slot>& slots) {
  Index size = 0;
  for (const Slot& slot : slots) size += element_count(slot.type.shape);
  return size;
}

std::optional<Verdict> malformed(const std::vector<Slot>& slots, const std::vector<Tensor>& tensors) {
  if (tensors.size() != slots.size()) {
    return Verdict{Grade::crashed, Reason::crashed,
                   fmt::format("the worker gave {} tensors for {}", tensors.size(), slots.size())};
  }
  for (std::size_t k = 0; k < slots.size(); ++k) {
    if (tensors[k].shape() == slots[k].type.shape) continue;
    return Verdict{Grade::wrong, Reason::wrong_shape,
                   fmt::format("{} has shape {}, not {}", slots[k].name, describe(tensors[k].shape()),
                               describe(slots[k].type.shape))};
  }
  return std::nullopt;
}

// Libraries promote differently, so another dtype is worth a word and is no fault.
void note_dtype(const std::vector<Slot>& slots, const std::vector<Tensor>& tensors, Verdict& verdict) {
  for (std::size_t k = 0; k < slots.size() && verdict.reason == Reason::none && verdict.detail.empty(); ++k) {
    if (tensors[k].dtype() == slots[k].type.dtype) continue;
    verdict.detail =
        fmt::format("{} is {}, not {}", slots[k].name, name_of(tensors[k].dtype()), name_of(slots[k].type.dtype));
  }
}

}  // namespace

struct Judge::OwnGradient {
  OwnGradient(GradientCase split, const JudgingOptions& options)
      : parts(std::move(split)), judge(parts.loss, options) {}

  GradientCase parts;
  Judge judge;
};

Field comparable_field(const Case& test, Check check, const std::vector<Tensor>& tensors) {
  Field field = to_field(tensors);
  if (!is_gradient(check)) return field;
  const std::vector<Slot> slots = slots_of(test, check);
  Index start = 0;
  for (std::size_t k = 0; k < slots.size(); start += tensors[k++].size()) {
    if (!is_hermitian_input(test.program, slots[k].position)) continue;
    for (Index i = 0; i < tensors[k].size(); ++i) {
      const ExtendedComplex mirror(tensors[k].at(mirrored(i, tensors[k].shape().back())));
      field[start + i] = (field[start + i] + std::conj(mirror)) / Extended(2);
    }
  }
  return field;
}

Judge::Judge(const Case& test, const JudgingOptions& options) : problem_(test, options.uses_cache), options_(options) {
  if (auto split = as_gradient_case(test)) own_gradient_ = std::make_unique<OwnGradient>(std::move(*split), options);
}

Judge::~Judge() = default;

std::optional<Verdict> Judge::grade(Check check, const Answer& answer) {
  const std::vector<Slot> slots = slots_of(problem_.test(), check);
  const bool is_differentiable =
      !slots_of(problem_.test(), Check::jvp).empty() && !slots_of(problem_.test(), Check::vjp).empty();
  if (check != Check::value && !is_differentiable) return Verdict{Grade::vacuous, Reason::nothing_to_differentiate};
  if (answer.status == Answer::unsupported) return Verdict{Grade::unsupported, Reason::none, answer.reason};
  if (answer.status == Answer::crashed)
    return Verdict{Grade::crashed, answer.timed_out ? Reason::timed_out : Reason::crashed, answer.reason};
  if (answer.status == Answer::refused) return grade_refusal(check, answer.reason);
  if (std::optional<Verdict> verdict = malformed(slots, answer.tensors)) return verdict;
  if (std::optional<Verdict> verdict = misconduct(problem_.test(), slots, answer)) return verdict;
  if (total_size(slots) == 0) return Verdict{Grade::vacuous, Reason::no_elements};
  std::optional<Verdict> verdict = grade_tensors(check, answer.tensors);
  if (verdict) note_dtype(slots, answer.tensors, *verdict);
  if (verdict) note_unwritten(slots, answer, *verdict);
  return verdict;
}

std::optional<Judge::Reach> Judge::reach(Check check, const std::vector<Tensor>& tensors) {
  Reference& truths = reference(check, Tier::wide);
  if (truths.quantity().work() > estimate_allowance * options_.work_limit) return std::nullopt;
  const Truth& truth = truths.truth();
  const Spread& spread = truths.spread(replay_stages.size() - 1);
  const Field got = comparable_field(problem_.test(), check, tensors);
  const Dtype dtype = coarsest_dtype(problem_.test().program);
  Reach found;
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (truth.certainties[i] != Certainty::settled) return std::nullopt;
    const Extended allowed = margin_for(dtype) * (epsilon(dtype) * std::abs(truth.values[i]) + spread.deviations[i]);
    found = {std::max(found.error, static_cast<double>(distance(got[i], truth.values[i]))),
             std::max(found.allowed, static_cast<double>(allowed))};
  }
  return found;
}

std::optional<Verdict> Judge::grade_tensors(Check check, const std::vector<Tensor>& tensors) {
  if (check == Check::value) return own_gradient_ ? grade_own_gradient(tensors) : grade_value(tensors);
  if (problem_.work() > options_.work_limit) return std::nullopt;
  if (!is_gradient(check) ||
      reference(check, Tier::wide).quantity().work() <= estimate_allowance * options_.work_limit) {
    return grade_elements(check, Tier::wide, tensors);
  }
  return grade_projections(check, tensors);
}

std::optional<Verdict> Judge::grade_value(const std::vector<Tensor>& tensors) {
  const Case& test = problem_.test();
  if (total_size(slots_of(test, Check::value)) > most_graded_elements) return std::nullopt;
  const bool wide_fits = problem_.work() <= options_.work_limit;
  const bool float64_fits =
      problem_.work() <= options_.float64_allowance * options_.work_limit && !has_own_gradient(test.program);
  const bool is_narrow = std::ranges::none_of(test.program.entry().output_types(), [](const TensorType& type) {
    return real_dtype(type.dtype) == Dtype::float64 || type.dtype == Dtype::int64;
  });
  std::optional<Verdict> verdict;
  if (float64_fits && is_narrow) verdict = screened(problem_, tensors);
  if (verdict) return verdict;
  if (float64_fits && (is_narrow || !wide_fits)) verdict = grade_elements(Check::value, Tier::float64, tensors);
  // float64 can cancel too, so it only acquits where the wide tier is at hand.
  if (!wide_fits) return verdict;
  const bool has_factors = std::ranges::count(raw_factors(test.program), true) > 0;
  if (!verdict || verdict->grade != Grade::ok) verdict = grade_elements(Check::value, Tier::wide, tensors);
  if (!has_factors) return verdict;
  Verdict of_factors = grade_factors(problem_, tensors);
  if (of_factors.grade >= Grade::imprecise && !singularities(Check::value).cause.empty()) {
    of_factors.grade = Grade::undecided;
    of_factors.reason = Reason::chain_rule;
    of_factors.detail = singularities(Check::value).cause;
  }
  return worse(*verdict, of_factors);
}

std::optional<Verdict> Judge::grade_own_gradient(const std::vector<Tensor>& tensors) {
  const GradientCase& parts = own_gradient_->parts;
  std::vector<Tensor> gradients;
  gradients.reserve(parts.gradient_outputs.size());
  for (const std::size_t output : parts.gradient_outputs) gradients.push_back(tensors[output]);
  auto gradient = own_gradient_->judge.grade(Check::vjp, {.tensors = std::move(gradients)});
  if (!gradient || !parts.loss_output) return gradient;
  const auto loss = own_gradient_->judge.grade(Check::value, {.tensors = {tensors[*parts.loss_output]}});
  return loss ? std::optional(worse(*loss, *gradient)) : std::nullopt;
}

Verdict Judge::grade_elements(Check check, Tier tier, const std::vector<Tensor>& tensors) {
  const std::vector<Slot> slots = slots_of(problem_.test(), check);
  const bool skips_factors = check == Check::value && problem_.work() <= options_.work_limit;
  const std::vector<bool> raw = raw_factors(problem_.test().program);
  std::vector<Segment> segments;
  segments.reserve(slots.size());
  for (const Slot& slot : slots) {
    segments.push_back({slot.type.dtype, element_count(slot.type.shape), 0, skips_factors && raw[slot.position]});
  }
  const Field got = comparable_field(problem_.test(), check, tensors);
  std::vector<Mark> marks = mark_entries(reference(check, tier), got, segments);
  for (Index i = 0; i < std::ssize(marks); ++i) excuse_singularity(check, i, marks[i]);
  Verdict verdict = verdict_of(marks, got, slots, tier == Tier::wide ? Basis::wide : Basis::float64);
  if (verdict.grade == Grade::vacuous) return {};
  if (verdict.grade == Grade::ok && zeros_would_pass(marks)) {
    verdict.grade = Grade::undecided;
    verdict.reason = Reason::too_little_signal;
  }
  return verdict;
}

Verdict Judge::grade_projections(Check check, const std::vector<Tensor>& tensors) {
  const JudgingOptions settling{options_.seed, settling_allowance * options_.work_limit};
  auto [mark, got, entry] =
      mark_by_projections(problem_, check, comparable_field(problem_.test(), check, tensors), settling);
  excuse_singularity(check, entry, mark);
  const std::vector<Slot> whole{{0, "a random projection", {}}};
  return verdict_of(mark, got, entry.value_or(0), entry ? slots_of(problem_.test(), check) : whole, Basis::projections);
}

Verdict Judge::grade_refusal(Check check, const std::string& reason) {
  Verdict excused{Grade::undecided, Reason::declined, reason};
  if (problem_.work() > options_.work_limit || is_singular(reference(Check::value, Tier::wide))) return excused;
  if (check != Check::value || has_own_gradient(problem_.test().program)) {
    const auto any = [](const std::vector<bool>& flags) { return std::ranges::count(flags, true) > 0; };
    if (std::ranges::any_of(problem_.gauge_dependent(), any) || any(singularities(check).reached)) return excused;
  }
  return {Grade::crashed, Reason::declined_sound_input, reason};
}

void Judge::excuse_singularity(Check check, std::optional<Index> entry, Mark& mark) {
  if (mark.grade < Grade::imprecise || problem_.work() > options_.work_limit) return;
  const Singularities& found = singularities(check);
  if (entry ? !found.reached[*entry] : std::ranges::count(found.reached, true) == 0) return;
  mark.grade = Grade::undecided;
  mark.reason = Reason::chain_rule;
}

Reference& Judge::reference(Check check, Tier tier) {
  return references_.try_emplace({check, tier}, problem_, check, tier, settling_allowance * options_.work_limit)
      .first->second;
}

const Singularities& Judge::singularities(Check check) {
  if (!singularities_.contains(check)) singularities_[check] = find_singularities(problem_, check);
  return singularities_[check];
}

}  // namespace assay
