#include "judge/judge.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "judge/allowance.h"
#include "judge/factors.h"
#include "judge/kernel_faults.h"
#include "judge/location.h"
#include "judge/meeting_writes.h"
#include "judge/own_gradient.h"
#include "judge/ratios.h"
#include "judge/rule.h"
#include "judge/ties.h"
#include "program/input_domains.h"
#include "reference/evaluate.h"

namespace assay {
namespace {

// The multiply-adds that one estimate of every element may take, as a multiple of the work limit.
constexpr double estimate_work_factor = 5;
// Where the fast tier can stand in, the wide one takes no check of more elements than this.
constexpr Index most_wide_elements = 1 << 16;
// Nor, where float64 has digits to spare, one with more multiply-adds in an evaluation. A hunt's limit is no lower, so
// that a failure is confirmed by the tier that found it.
constexpr double most_needless_work = 3e4;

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

// Libraries promote differently, so an unexpected dtype is noted in the verdict but is no fault.
void note_dtype(const std::vector<Slot>& slots, const std::vector<Tensor>& tensors, Verdict& verdict) {
  for (std::size_t k = 0; k < slots.size() && verdict.reason == Reason::none && verdict.detail.empty(); ++k) {
    if (tensors[k].dtype() == slots[k].type.dtype) continue;
    verdict.detail =
        fmt::format("{} is {}, not {}", slots[k].name, name_of(tensors[k].dtype()), name_of(slots[k].type.dtype));
  }
}

// Whether the fast tier has far more digits than the answer needs, so that what it passes needs no wide truth.
bool has_digits_to_spare(const Problem& problem, Check check) {
  const Program& program = problem.test().program;
  if (check != Check::value)
    return derivative_order(check) == 1 && real_dtype(coarsest_dtype(program)) != Dtype::float64 &&
           !problem.factorises();
  return std::ranges::none_of(program.entry().output_types(), [](const TensorType& type) {
    return real_dtype(type.dtype) == Dtype::float64 || type.dtype == Dtype::int64;
  });
}

Tensor hermitian_part(const Tensor& tensor) {
  Tensor part({promote(tensor.dtype(), Dtype::float64), tensor.shape()});
  for (Index i = 0; i < tensor.size(); ++i)
    part.set(i, tensor.at(i) / 2.0 + std::conj(tensor.at(mirrored(i, tensor.shape().back()))) / 2.0);
  return part;
}

// The answer's tensors, with the gradient of a Hermitian input reduced to its Hermitian part, which `parts` then holds.
std::vector<const Tensor*> comparable_tensors(const Case& test, Check check, const std::vector<Tensor>& tensors,
                                              std::deque<Tensor>& parts) {
  const std::vector<Slot> slots = slots_of(test, check);
  std::vector<const Tensor*> comparable;
  for (std::size_t k = 0; k < slots.size(); ++k) {
    const bool is_reduced = is_gradient(check) && is_hermitian_input(test.program, slots[k].position);
    comparable.push_back(is_reduced ? &parts.emplace_back(hermitian_part(tensors[k])) : &tensors[k]);
  }
  return comparable;
}

}  // namespace

struct Judge::OwnGradient {
  OwnGradient(GradientCase split, const JudgingOptions& options)
      : parts(std::move(split)), judge(parts.loss, options) {}

  GradientCase parts;
  Judge judge;
};

Field comparable_field(const Case& test, Check check, const std::vector<Tensor>& tensors) {
  std::deque<Tensor> parts;
  Field field;
  for (const Tensor* tensor : comparable_tensors(test, check, tensors, parts)) {
    for (Index i = 0; i < tensor->size(); ++i) field.emplace_back(tensor->at(i));
  }
  return field;
}

Judge::Judge(const Case& test, const JudgingOptions& options)
    : stated_(&test), problem_(test, options.uses_cache), options_(options) {
  if (auto split = as_gradient_case(test)) own_gradient_ = std::make_unique<OwnGradient>(std::move(*split), options);
}

Judge::~Judge() = default;

Verdict Judge::grade(Check check, const Answer& answer) {
  const std::vector<Slot> slots = slots_of(problem_.test(), check);
  const bool is_differentiable =
      !slots_of(problem_.test(), Check::jvp).empty() && !slots_of(problem_.test(), Check::vjp).empty();
  if (check != Check::value && !is_differentiable) return Verdict{Grade::vacuous, Reason::nothing_to_differentiate};
  if (answer.status == Answer::unsupported) return Verdict{Grade::unsupported, Reason::none, answer.reason};
  if (answer.status == Answer::crashed)
    return Verdict{Grade::crashed, answer.timed_out ? Reason::timed_out : Reason::crashed, answer.reason};
  if (answer.status == Answer::refused) return grade_refusal(check, answer);
  if (std::optional<Verdict> verdict = malformed(slots, answer.tensors)) return *verdict;
  if (std::optional<Verdict> verdict = kernel_fault(problem_.test(), slots, answer)) return *verdict;
  if (options_.ratios) return grade_by_ratios(problem_.test(), answer.tensors, *options_.ratios);
  if (starts_of(slots).back() == 0) return Verdict{Grade::vacuous, Reason::no_elements};
  Verdict verdict = grade_tensors(check, answer.tensors, answer.declarations);
  if (!fails(verdict.grade)) {
    if (std::optional<Verdict> later = grade_later_calls(check, answer)) return *later;
  }
  name_cause(check, answer.declarations, verdict);
  note_dtype(slots, answer.tensors, verdict);
  note_unrepeatable(answer, verdict);
  note_unwritten(slots, answer, verdict);
  return verdict;
}

std::optional<Judge::LargestErrors> Judge::largest_errors(Check check, const std::vector<Tensor>& tensors) {
  WideReference& truths = wide(check);
  if (truths.quantity().work() > estimate_work_factor * options_.work_limit) return std::nullopt;
  const Truth& truth = truths.truth();
  const Spread& spread = truths.full_spread();
  const Field got = comparable_field(problem_.test(), check, tensors);
  const Allowance allowance(coarsest_dtype(problem_.test().program), derivative_order(check));
  LargestErrors found;
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (truth.certainties[i] != Certainty::settled) return std::nullopt;
    const Extended allowed = allowance.rounding(std::abs(truth.values[i]), spread.deviations[i]);
    found = {std::max(found.error, static_cast<double>(distance(got[i], truth.values[i]))),
             std::max(found.allowed, static_cast<double>(allowed))};
  }
  return found;
}

std::optional<Verdict> Judge::grade_later_calls(Check check, const Answer& answer) {
  if (!answer.watch) return std::nullopt;
  for (const auto& [tensors, reason] : {std::pair(&answer.watch->again, Reason::not_repeatable),
                                        std::pair(&answer.watch->after_change, Reason::stale_input),
                                        std::pair(&answer.watch->before_another, Reason::shared_state),
                                        std::pair(&answer.watch->tracked, Reason::wrong_when_tracked),
                                        std::pair(&answer.watch->one_by_one, Reason::wrong_when_frozen)}) {
    if (tensors->empty()) continue;
    std::optional<Verdict> verdict = malformed(slots_of(problem_.test(), check), *tensors);
    if (!verdict) verdict = grade_tensors(check, *tensors, answer.declarations);
    if (!fails(verdict->grade)) continue;
    verdict->grade = Grade::wrong;
    verdict->reason = reason;
    return verdict;
  }
  return std::nullopt;
}

Verdict Judge::grade_tensors(Check check, const std::vector<Tensor>& tensors, Declarations declarations) {
  if (check == Check::value && own_gradient_) return grade_own_gradient(tensors, declarations);
  const auto ordered = check == Check::value ? with_ties_in_order(*stated_, tensors) : std::nullopt;
  Verdict verdict = grade_elements(check, ordered ? *ordered : tensors, declarations);
  // Libraries pass a gradient to the writes that lose too, and document that it is not defined there.
  // To fill a place twice leaves nothing open, so this asks the ops as they were stated.
  if (is_gradient(check) && fails(verdict.grade) && uses_op(stated_->program, &Op::has_free_ties) &&
      most_writes_to_a_place(problem_) > 1)
    return {Grade::undecided, Reason::no_derivative, "several writes go to one place"};
  if (const auto stray =
          check == Check::value && !fails(verdict.grade) ? stray_write(problem_, tensors) : std::nullopt) {
    const ExtendedComplex got = comparable_field(problem_.test(), check, tensors)[stray->element];
    return verdict_of(stray->mark, got, stray->element, slots_of(problem_.test(), check), Basis::float64);
  }
  if (std::ranges::count(skipped_in(check), true) == 0 || verdict.reason == Reason::too_large) return verdict;
  const bool fits_wide = problem_.work() <= options_.work_limit;
  Verdict of_factors = grade_factors(problem_, tensors, fits_wide ? Tier::wide : Tier::fast);
  if (of_factors.grade >= Grade::imprecise && !circumstances(Check::value).singularity().empty()) {
    of_factors.grade = Grade::undecided;
    of_factors.reason = Reason::chain_rule;
  }
  return worse(verdict, of_factors);
}

Verdict Judge::grade_elements(Check check, const std::vector<Tensor>& tensors, Declarations declarations) {
  const Case& test = problem_.test();
  const auto fits_wide = [&](double limit) {
    return problem_.work() <= limit && wide(check).quantity().work() <= estimate_work_factor * limit;
  };
  if (!has_fast_answer(test.program, check)) {
    return fits_wide(options_.work_limit) ? grade_wide(check, tensors, declarations)
                                          : Verdict{Grade::undecided, Reason::too_large};
  }

  std::deque<Tensor> parts;
  const std::vector<const Tensor*> comparable = comparable_tensors(test, check, tensors, parts);
  if (problem_.work() <= options_.work_limit && starts_of(slots_of(test, check)).back() <= most_wide_elements) {
    const bool is_screened = has_digits_to_spare(problem_, check);
    if (std::optional<Verdict> verdict = is_screened ? fast(check).screen(comparable) : std::nullopt) return *verdict;
    const bool is_wide_needless = is_screened && !problem_.factorises() && !fast(check).has_met_tie();
    if (fits_wide(is_wide_needless ? std::min(options_.work_limit, most_needless_work) : options_.work_limit))
      return grade_wide(check, tensors, declarations);
  }
  return fast(check).grade(comparable, declarations);
}

Verdict Judge::grade_own_gradient(const std::vector<Tensor>& tensors, Declarations declarations) {
  const GradientCase& parts = own_gradient_->parts;
  Answer answer{.declarations = {declarations.begin(), declarations.end()}};
  for (const std::size_t output : parts.gradient_outputs) answer.tensors.push_back(tensors[output]);
  Verdict gradient = own_gradient_->judge.grade(Check::vjp, answer);
  if (!parts.loss_output) return gradient;
  answer.tensors = {tensors[*parts.loss_output]};
  return worse(own_gradient_->judge.grade(Check::value, answer), std::move(gradient));
}

Verdict Judge::grade_wide(Check check, const std::vector<Tensor>& tensors, Declarations declarations) {
  const Entries entries{comparable_field(problem_.test(), check, tensors), declarations, skipped_in(check)};
  std::vector<Mark> marks =
      mark_entries(wide(check), circumstances(check), Members(wide(check), circumstances(check)), entries);
  if (check == Check::vjp) test_ties(problem_, entries.got, marks, settling_work_factor * options_.work_limit);
  const std::vector<Slot> slots = slots_of(problem_.test(), check);
  MarkSummary summary(slots, Basis::wide);
  for (Index i = 0; i < std::ssize(marks); ++i) summary.add(marks[i], entries.got[i], i);
  Verdict verdict = summary.verdict();
  // A large answer can fail before all its elements are classified.
  const Allowance allowance(coarsest_dtype(problem_.test().program), derivative_order(check), problem_.is_exact());
  locate(verdict, slots, summary.worst_element(), [&](Index i) {
    const Mark& mark = marks[i];
    return fails(mark.grade) || (mark.grade == Grade::ok && mark.reason == Reason::none &&
                                 mark.error > allowance.band(mark.allowed + marks[summary.worst_element()].allowed));
  });
  return verdict;
}

Verdict Judge::grade_refusal(Check check, const Answer& answer) {
  Verdict excused{Grade::undecided, Reason::declined, answer.reason};
  if (options_.ratios && takes_every_matrix(problem_.test()))
    return {Grade::crashed, Reason::declined_sound_input, answer.reason};
  if (options_.ratios) return excused;
  // Whether a matrix is singular shows only in the results, and with no right-hand side there are none.
  const auto is_empty = [](const TensorType& type) { return element_count(type.shape) == 0; };
  if (std::ranges::all_of(problem_.test().program.entry().output_types(), is_empty) &&
      !std::ranges::all_of(types_of(problem_.test().inputs), is_empty) && problem_.test().inputs.size() > 1)
    return excused;
  if (problem_.work() > options_.work_limit) {
    // Only the wide tier finds what can excuse the refusal of a derivative, or reads declarations.
    const Program& program = problem_.test().program;
    if (check != Check::value || has_own_gradient(program) || !answer.declarations.empty()) return excused;
    FastAnswer values(problem_, check);
    return is_singular(values) ? excused : Verdict{Grade::crashed, Reason::declined_sound_input, answer.reason};
  }
  if (is_singular(wide(Check::value))) return excused;
  Circumstances& found = circumstances(check);
  if (std::ranges::any_of(answer.declarations, [&](const Declaration& each) { return found.reaches_any(each); })) {
    excused.reason = Reason::declared;
    name_cause(check, answer.declarations, excused);
    return excused;
  }
  if (check != Check::value || has_own_gradient(problem_.test().program)) {
    const auto any = [](const std::vector<bool>& flags) { return std::ranges::count(flags, true) > 0; };
    if (std::ranges::any_of(problem_.gauge_dependent(), any) || !found.singularity().empty()) return excused;
  }
  return {Grade::crashed, Reason::declined_sound_input, answer.reason};
}

void Judge::name_cause(Check check, Declarations declarations, Verdict& verdict) {
  if (verdict.reason != Reason::chain_rule && verdict.reason != Reason::declared) return;
  std::string cause = verdict.reason == Reason::chain_rule && (!own_gradient_ || check != Check::value)
                          ? circumstances(check).singularity()
                          : "";
  for (const Declaration& each : declarations) {
    if (verdict.reason == Reason::declared && cause.empty() && circumstances(check).reaches_any(each))
      cause = each.source;
  }
  if (!cause.empty()) verdict.detail = verdict.detail.empty() ? cause : fmt::format("{}; {}", cause, verdict.detail);
}

std::vector<bool> Judge::skipped_in(Check check) const {
  return check == Check::value ? raw_factors(problem_.test().program) : std::vector<bool>();
}

WideReference& Judge::wide(Check check) {
  return wide_.try_emplace(check, problem_, check, settling_work_factor * options_.work_limit).first->second;
}

FastGrading& Judge::fast(Check check) {
  if (fast_ && fast_check_ == check) return *fast_;
  fast_check_ = check;
  return fast_.emplace(problem_, check, skipped_in(check), options_);
}

Circumstances& Judge::circumstances(Check check) {
  const bool can_scan = problem_.work() <= options_.work_limit;
  return circumstances_.try_emplace(check, problem_, check, can_scan).first->second;
}

}  // namespace assay
