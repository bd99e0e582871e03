#include "judge/fast_grading.h"

#include <fmt/format.h>

#include <algorithm>

#include "judge/location.h"
#include "judge/rule.h"
#include "judge/scale.h"
#include "judge/second_opinion.h"
#include "judge/sieve.h"
#include "judge/ties.h"
#include "reference/evaluate.h"
#include "reference/fast_reference.h"
#include "reference/stencil.h"
#include "reference/subspace.h"

namespace assay {
namespace {

// The elements of each tensor that stand for it in the test of the whole. They give its mean square to a few percent.
constexpr Index sample_size = 4096;
// The suspects that are marked at once.
constexpr Index batch_size = 1 << 16;
// The stages that take four replays. An error far beyond the band may stop there.
constexpr std::size_t early_stages = 4;
constexpr Extended far_beyond = 16;
// A second opinion takes some thirty evaluations of a slice, and each counts for at least a start's worth of work.
constexpr double least_opinion_limit = 1e6;
constexpr double least_opinion_work = 500;

// Whether a square or a cube of an input can leave float64's range.
bool strains_float64(const Case& test) {
  constexpr int most_bits = 300;
  const Extent extent = extent_of(test.inputs);
  return extent.bits_above() > most_bits || extent.bits_below() > most_bits;
}

}  // namespace

// The grading of one answer.
class FastGrading::Attempt {
 public:
  Attempt(FastGrading& grading, const std::vector<const Tensor*>& tensors, std::span<const Declaration> declarations)
      : grading_(&grading),
        answer_(&grading.answer_),
        problem_(&answer_->problem()),
        tensors_(&tensors),
        declarations_(declarations),
        sieve_(*answer_, grading.members_, tensors, grading.skipped_),
        summary_(answer_->slots(), Basis::float64),
        opinion_limit_(std::max(least_opinion_limit, grading.options_.work_limit / 5)),
        opinion_budget_(opinion_limit_) {}

  std::optional<Verdict> screen() && {
    if (answer_->has_met_tie()) return std::nullopt;
    Sieve::Outcome outcome = sieve_.run(0, true);
    for (std::size_t stage = 0; stage < fast_stages.size() && outcome.suspects > 0; ++stage)
      outcome = sieve_.run(fast_stages.at(stage), true);
    const auto are_plain = [&](const Indices& elements, bool are_typical) {
      if (elements.empty()) return true;
      const std::vector<Mark> marks = marks_of(elements, are_typical, fast_stages.size());
      for (std::size_t i = 0; i < marks.size(); ++i) summary_.add(marks[i], sieve_.got(elements[i]), elements[i]);
      return std::ranges::all_of(marks,
                                 [](const Mark& mark) { return !fails(mark.grade) && mark.reason == Reason::none; });
    };
    if (!are_plain(outcome.left, false) || !are_plain(sample_with(outcome), true)) return std::nullopt;
    add_fault(wrong_scale(*answer_, *tensors_));
    return summary_.verdict();
  }

  Verdict grade() && {
    Sieve::Outcome outcome = sieve_.run(0, false);
    for (std::size_t stage = 0; stage < fast_stages.size() && outcome.suspects > 0; ++stage) {
      outcome = sieve_.run(fast_stages.at(stage), false);
      if (stage == 0 || stage >= early_stages || outcome.suspects == 0) continue;
      if (std::optional<Verdict> verdict = early_failure(outcome.worst, stage + 1 == early_stages)) return *verdict;
    }
    outcome = sieve_.run(0, true);
    const Indices sample = sample_with(outcome);
    if (std::optional<Verdict> verdict = failure_among(sample, true)) return *verdict;
    std::erase_if(outcome.left, [&](Index element) { return std::ranges::binary_search(sample, element); });
    for (Index first = 0; first < std::ssize(outcome.left); first += batch_size) {
      const auto batch = std::span(outcome.left).subspan(first, std::min(batch_size, std::ssize(outcome.left) - first));
      if (std::optional<Verdict> verdict = failure_among({batch.begin(), batch.end()}, false)) return *verdict;
    }
    if (derivative_order(answer_->check()) > 1) add_wide_marks(outcome);
    add_fault(unbalanced_tie(*answer_, *tensors_));
    if (summary_.verdict().reason == Reason::none) add_fault(wrong_scale(*answer_, *tensors_));
    Verdict verdict = summary_.verdict();
    if (verdict.reason == Reason::too_little_signal && ties_rule_out_zeros()) {
      verdict.grade = Grade::ok;
      verdict.reason = Reason::none;
    }
    return is_decided(verdict.grade) && !fails(verdict.grade) ? tier_disagreement().value_or(verdict) : verdict;
  }

 private:
  void add_fault(const std::optional<MarkedElement>& fault) {
    if (fault) summary_.add(fault->mark, sieve_.got(fault->element), fault->element);
  }

  // Fails an element that is far off without further replays of the whole case. Its slice can take all the replays, and
  // a single op needs only the early ones, since it has no jump inside that just a later one might cross.
  std::optional<Verdict> early_failure(Index element, bool has_early_replays) {
    constexpr double slices_in_a_replay = 32;
    const Allowance& allowance = sieve_.allowance();
    const auto is_far_off = [&](Extended loss) {
      return sieve_.error(element) > far_beyond * allowance.band(sieve_.allowed(element), loss);
    };
    if (!is_far_off(0) || problem_->factorises() || derivative_order(answer_->check()) > 1) return std::nullopt;
    std::optional<Mark> mark = fast_opinion(*problem_, answer_->check(), element, sieve_.got(element), declarations_,
                                            problem_->work() / slices_in_a_replay);
    if (!mark && has_early_replays && problem_->is_single_op() &&
        is_far_off(FastReference(*answer_, {element}, early_stages).textbook_spread().deviations[0]))
      mark = marks_of({element}, false, early_stages)[0];
    if (!mark || !fails(mark->grade)) return std::nullopt;
    std::optional<Verdict> verdict = unless_cleared(*mark, element, false);
    summary_ = {answer_->slots(), Basis::float64};
    return verdict && fails(verdict->grade) ? verdict : std::nullopt;
  }

  // One element from each of many equal runs of every tensor, and those that the sieve singled out.
  [[nodiscard]] Indices sample_with(const Sieve::Outcome& outcome) const {
    Random random(grading_->options_.seed, "sample");
    Indices sample = outcome.singled_out();
    const Indices& starts = answer_->starts();
    for (std::size_t k = 0; k + 1 < starts.size(); ++k) {
      const Index size = starts[k + 1] - starts[k];
      const Index count = std::min(size, sample_size);
      for (Index i = 0; i < count; ++i)
        sample.push_back(starts[k] + i * size / count + random.below((i + 1) * size / count - i * size / count));
    }
    std::ranges::sort(sample);
    sample.erase(std::ranges::unique(sample).begin(), sample.end());
    return sample;
  }

  std::vector<Mark> marks_of(const Indices& elements, bool are_typical, std::size_t stages) {
    FastReference reference(*answer_, elements, stages);
    const Entries entries{mapped(elements, [&](Index element) { return sieve_.got(element); }), declarations_,
                          grading_->skipped_, are_typical};
    return mark_entries(reference, grading_->circumstances_, grading_->members_, entries);
  }

  // Marks the elements, and gives the check's verdict if they settle it. Otherwise they join the summary.
  std::optional<Verdict> failure_among(Indices elements, bool are_typical) {
    while (!elements.empty()) {
      const std::vector<Mark> marks = marks_of(elements, are_typical, fast_stages.size());
      Indices failing = counting(std::ssize(marks));
      std::erase_if(failing, [&](Index i) { return !fails(marks[i].grade); });
      if (failing.empty()) {
        for (std::size_t i = 0; i < marks.size(); ++i) summary_.add(marks[i], sieve_.got(elements[i]), elements[i]);
        break;
      }
      std::ranges::stable_sort(failing, std::greater(), [&](Index i) { return badness_of(marks[i]); });
      // Only a random sample can show that a failure is widespread.
      const bool is_widespread =
          are_typical && (16 * failing.size() >= std::min<std::size_t>(marks.size(), sample_size) ||
                          marks[failing[0]].reason == Reason::whole_tensor);
      for (const Index i : failing) {
        if (std::optional<Verdict> verdict = unless_cleared(marks[i], elements[i], is_widespread)) return verdict;
        elements[i] = -1;
      }
      // The test of the whole tensor waits until no single element fails.
      std::erase(elements, -1);
    }
    return std::nullopt;
  }

  // The verdict for an element that the fast tier fails. Nothing if the wide tier clears it.
  std::optional<Verdict> unless_cleared(const Mark& mark, Index element, bool is_widespread) {
    const ExtendedComplex got = sieve_.got(element);
    if (opinion_budget_ < 0) return undecided(element, "the wide tier cleared the worst elements, and cannot take all");
    if (is_plainly_wrong(mark, element)) return failure(mark, element);
    const std::optional<SecondOpinion> opinion =
        wide_opinion(*problem_, answer_->check(), element, got, declarations_, opinion_limit_);
    if (!opinion) {
      const std::string doubt = doubt_about(mark, element, is_widespread);
      return doubt.empty() ? failure(mark, element) : undecided(element, doubt);
    }
    if (fails(opinion->mark.grade)) return failure(mark, element);
    if (mark.reason == Reason::whole_tensor) {
      const bool has_same_error = opinion->mark.has_truth && 2 * opinion->mark.error >= mark.error;
      return has_same_error ? failure(mark, element) : undecided(element, "the tiers disagree");
    }
    opinion_budget_ -= std::max(opinion->work, least_opinion_work);
    summary_.add(opinion->mark, got, element);
    return std::nullopt;
  }

  // A value that is far beyond the band needs only the wide tier's truth. Its replays take ten times as long, and would
  // repeat the fast tier's.
  bool is_plainly_wrong(const Mark& mark, Index element) {
    if (answer_->check() != Check::value || problem_->factorises() || has_own_gradient(problem_->test().program) ||
        strains_float64(problem_->test()) || !declarations_.empty() || mark.reason != Reason::none ||
        !std::isfinite(mark.error) || mark.error <= far_beyond * sieve_.allowance().band(mark.allowed))
      return false;
    const std::optional<ExtendedComplex> right = wide_truth(*problem_, Check::value, element, opinion_limit_);
    return right && distance(*right, mark.right) <= mark.allowed;
  }

  // Why the fast tier cannot be trusted to fail the element by itself. Empty if it can.
  std::string doubt_about(const Mark& mark, Index element, bool is_widespread) {
    const int order = derivative_order(answer_->check());
    // Libraries differ on a derivative that leaves the Hermitian or triangular matrices.
    if (order > 0 && problem_->factorises()) {
      if (std::string cause = op_off_its_subspace<double>(*problem_, answer_->check()); !cause.empty()) return cause;
    }
    if (order > 1 && !is_widespread) return "a difference across a kink can look like that";
    Circumstances& found = grading_->circumstances_;
    const bool may_be_own_overflow = !is_finite(mark.right) && !found.reaches(Circumstances::nan_input, element) &&
                                     !found.reaches(Circumstances::infinite_input, element);
    return may_be_own_overflow || strains_float64(problem_->test()) ? "float64's own range may be exceeded" : "";
  }

  [[nodiscard]] Verdict undecided(Index element, std::string_view why) const {
    Verdict verdict = verdict_of({.grade = Grade::undecided, .reason = Reason::too_large, .has_truth = false}, 0,
                                 element, answer_->slots(), Basis::float64);
    verdict.detail = fmt::format("{} is off in float64, but {}", verdict.detail, why);
    return verdict;
  }

  Verdict failure(const Mark& mark, Index element) {
    Verdict verdict = verdict_of(mark, sieve_.got(element), element, answer_->slots(), Basis::float64);
    const Sieve::Outcome outcome = sieve_.run(0, true);
    Evidence overall;
    for (const Index each : outcome.extremes) {
      overall.right = std::max(overall.right.real(), modulus(answer_->element_in(answer_->truth(), each)));
      overall.error = std::max(overall.error, sieve_.error(each));
    }
    if (is_finite(overall.right) && overall.right.real() > 0) verdict.overall_digits = overall.digits();
    const Indices& left = outcome.left;
    auto next = left.begin();
    // The replays hardly move a few right elements, so each gets the failing one's allowance besides its own.
    locate(verdict, answer_->slots(), element, [&](Index each) {
      while (next != left.end() && *next < each) ++next;
      return next != left.end() && *next == each && answer_->certainty(each) == Certainty::settled &&
             sieve_.error(each) > sieve_.allowance().band(sieve_.allowed(each) + mark.allowed);
    });
    return verdict;
  }

  // Each share of a tie may be zero, but not all of them.
  [[nodiscard]] bool ties_rule_out_zeros() const {
    const std::vector<Tensor> zeros = mapped(answer_->slots(), [](const Slot& slot) { return Tensor(slot.type); });
    return unbalanced_tie(*answer_, mapped(zeros, [](const Tensor& each) { return &each; })).has_value();
  }

  // The most multiply-adds in a slice whose wide truth costs little beside the fast tier's work.
  [[nodiscard]] double cheap_slice_work() const {
    constexpr double wide_slowness = 400;
    return std::min(problem_->work() / wide_slowness, least_opinion_limit / 10);
  }

  // Differences in float64 keep too few digits of a higher derivative to show a small error. So the wide tier grades
  // the elements that the sieve singled out, where their slices are small.
  void add_wide_marks(const Sieve::Outcome& outcome) {
    constexpr double always_affordable = 1e4;
    for (const Index element : outcome.singled_out()) {
      const ExtendedComplex got = sieve_.got(element);
      const std::optional<SecondOpinion> opinion = wide_opinion(
          *problem_, answer_->check(), element, got, declarations_, std::max(cheap_slice_work(), always_affordable));
      if (opinion && is_decided(opinion->mark.grade)) summary_.add(opinion->mark, got, element);
    }
  }

  // Recomputes one random element of each tensor in wide arithmetic, where that is cheap.
  std::optional<Verdict> tier_disagreement() {
    Random random(grading_->options_.seed, "recomputed");
    const Indices& starts = answer_->starts();
    for (std::size_t k = 0; k + 1 < starts.size() && !problem_->has_gauge(); ++k) {
      if (starts[k + 1] == starts[k]) continue;
      const Index element = starts[k] + random.below(starts[k + 1] - starts[k]);
      const std::optional<ExtendedComplex> right = wide_truth(*problem_, answer_->check(), element, cheap_slice_work());
      const ExtendedComplex fast = answer_->element_in(answer_->truth(), element);
      if (!right || !is_finite(*right) || answer_->certainty(element) != Certainty::settled) continue;
      // In float64 the fast tier's own error is part of the spread.
      const auto agrees = [&] { return distance(fast, *right) <= sieve_.allowance().band(sieve_.allowed(element)); };
      if (!agrees()) sieve_.run(fast_stages.at(early_stages), false);
      if (agrees()) continue;
      return Verdict{Grade::undecided, Reason::unsettled, "the two tiers of the reference disagree", Basis::float64};
    }
    return std::nullopt;
  }

  FastGrading* grading_;
  FastAnswer* answer_;
  Problem* problem_;
  const std::vector<const Tensor*>* tensors_;
  std::span<const Declaration> declarations_;
  Sieve sieve_;
  MarkSummary summary_;
  // The most multiply-adds in a slice, and how many are left for all those that clear an element.
  double opinion_limit_;
  double opinion_budget_;
};

FastGrading::FastGrading(Problem& problem, Check check, std::vector<bool> skipped, const JudgingOptions& options)
    : answer_(problem, check),
      circumstances_(problem, check, false),
      members_(answer_, circumstances_),
      skipped_(std::move(skipped)),
      options_(options) {}

Verdict FastGrading::grade(const std::vector<const Tensor*>& tensors, std::span<const Declaration> declarations) {
  return Attempt(*this, tensors, declarations).grade();
}

std::optional<Verdict> FastGrading::screen(const std::vector<const Tensor*>& tensors) {
  return Attempt(*this, tensors, {}).screen();
}

}  // namespace assay
