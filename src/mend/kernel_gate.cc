#include "mend/kernel_gate.h"

#include "base/files.h"
#include "base/stopwatch.h"
#include "exam/carry_over.h"
#include "exam/examination.h"
#include "judge/reason.h"
#include "mend/job.h"
#include "subject/entry.h"
#include "workflow/mended.h"
#include "workflow/regression.h"

namespace assay {
namespace {

// A kernel's first 100 cases take each axis past each limit. The one that is mended gets more while they come quickly.
constexpr Index least_gated_cases = 100;
constexpr Index most_gated_cases = 400;
constexpr double gating_seconds = 10;

Target gate_target(const Finder& base, const Worker& worker) {
  Target target = base.target;
  KernelClaim claim = base.claim.value();
  if (target.checks.empty()) target.checks = {Check::value};
  if (base.subject.has_derivatives()) add_once(target.checks, Check::vjp);
  claim.has_derivatives = base.subject.has_derivatives();
  target.kernel = kernel_form(claim, worker.identity().operands, base.subject);
  // Whatever else the base gets right must stay right. A compiled kernel would misread another dtype.
  const bool is_python = extension_of(base.subject.entry->kernel.value().file) == ".py";
  if (is_python || target.dtypes.empty()) add_once(target.dtypes, Dtype::float32);
  if (is_python) add_once(target.dtypes, Dtype::float64);
  if (const Op* like = find_op(claim.like)) target.ops = {like};
  return target;
}

// Drawn values are often extreme, so a change in which excuse applies is no regression. To decline is one.
GateItem::Outcome drawn_outcome(const Verdict& head, const Verdict& base) {
  const bool is_excused = head.grade == Grade::undecided && head.reason != Reason::declined;
  return is_excused ? GateItem::skipped : outcome_of(head, base);
}

class KernelGate {
 public:
  KernelGate(const KernelChange& change, const GatePolicy& policy, std::uint64_t seed, Run& run)
      : change_(&change),
        workers_(start_workers({change.head, change.base.subject})),
        target_(gate_target(change.base, workers_[1])),
        policy_(&policy),
        seed_(seed),
        run_(&run) {
    target_.layouts = offered_layouts(target_.layouts, workers_);
    for (const Worker& worker : workers_) run.add_subject(worker.subject(), worker.identity());
  }

  GateItem run() && {
    std::vector<WorkerPool> pools(workers_.begin(), workers_.end());
    const Stopwatch spent;
    for (Index number = 0; !blocking_ && number < most_gated_cases && cases_ < most_gated_cases; ++number) {
      if (cases_ >= least_gated_cases && (change_->mended.empty() || spent.seconds() > gating_seconds)) break;
      const std::vector<Drawn> drawn = draw_cases(target_, {}, seed_, number);
      const std::vector<Case> cases = mapped(drawn, &Drawn::test);
      examine(
          cases, pools,
          [&](std::size_t i, const auto& responses) { return grade_all(cases[i], responses, hunting_options(seed_)); },
          [&](std::size_t i, const std::vector<CheckResult>& results) { take(drawn[i], results); });
    }
    if (blocking_) return *blocking_;
    const std::string& name = workers_[0].subject().label;
    if (workers_[0].carry_over() != nullptr && workers_[1].carry_over() == nullptr)
      return {"hunt", name, GateItem::blocked, "its answer now depends on an earlier call in the same process"};
    if (passes_ == 0 && (known_ == 0 || !change_->mended.empty()))
      return {"hunt", name, GateItem::unverified, fmt::format("none of {} drawn cases passed", cases_)};
    return {
        "hunt", name, GateItem::passed,
        fmt::format(
            "nothing became worse in {} drawn cases{}", cases_,
            known_ > 0 ? fmt::format("; {} results fail with and without the patch, for other reasons", known_) : "")};
  }

 private:
  [[nodiscard]] bool is_left_of_a_fault(const Drawn& drawn, const CheckResult& result) const {
    // In a dtype that its author never claimed, a kernel may lose digits, but not nearly all of them.
    constexpr double fewest_digits = 3;
    const std::optional<Evidence>& evidence = result.verdict.evidence;
    const bool is_claimed = std::ranges::count(change_->base.target.dtypes, main_dtype(drawn.test)) > 0;
    if (!is_claimed && (!evidence || evidence->digits() >= fewest_digits)) return false;
    const Located failure{
        {drawn.test, drawn.form}, {.query = result.query, .verdict = result.verdict}, drawn.form.topic()};
    return std::ranges::any_of(change_->mended, [&](const Fault* each) {
      // A fault on all ordinary inputs hides those at special values, and does not stand for them.
      const Diagnosis* first = each->leading_diagnosis();
      return first != nullptr && (first->condition.values > Values::positive || drawn.filling == Filling::ordinary) &&
             is_due_to(*each, *change_->faults, failure, change_->head.mode);
    });
  }

  void take(const Drawn& drawn, const std::vector<CheckResult>& results) {
    const Case& test = drawn.test;
    ++cases_;
    const std::size_t queries = results.size() / 2;
    for (std::size_t q = 0; q < queries && !blocking_; ++q) {
      GateItem::Outcome outcome = drawn_outcome(results[q].verdict, results[queries + q].verdict);
      const bool is_left = outcome == GateItem::known && is_left_of_a_fault(drawn, results[q]);
      if (is_left) outcome = GateItem::blocked;
      known_ += outcome == GateItem::known ? 1 : 0;
      run_->coverage().add(test, results[q]);
      passes_ += outcome == GateItem::passed ? 1 : 0;
      if (outcome != GateItem::blocked) continue;
      GateItem item =
          item_of({"hunt", target_.kernel->topic(), outcome}, test, results[q], results[queries + q], policy_->waivers);
      if (item.outcome != GateItem::blocked) continue;
      item.name = results[q].subject;
      if (is_left) item = {stage::after, item.name, outcome, "it is mended only in part; " + item.detail};
      item.detail += ". Its inputs: " + inputs_text(test);
      item.file = run_->add_case(test).first;
      blocking_ = std::move(item);
    }
  }

  const KernelChange* change_;
  // The head's, then the base's.
  std::vector<Worker> workers_;
  Target target_;
  const GatePolicy* policy_;
  std::uint64_t seed_;
  Run* run_;
  Index cases_ = 0;
  Index passes_ = 0;
  Index known_ = 0;
  std::optional<GateItem> blocking_;
};

}  // namespace

GateItem kernel_gate(const KernelChange& change, const GatePolicy& policy, std::uint64_t seed, Run& run) {
  return KernelGate(change, policy, seed, run).run();
}

bool have_same_reference(const Finder& a, const Finder& b, std::uint64_t seed) {
  constexpr Index forms_compared = 8;
  const Worker worker(a.subject);
  const auto contents_of = [&](const Finder& finder) {
    const Target target = gate_target(finder, worker);
    std::string contents;
    for (Index number = 0; number < forms_compared; ++number) {
      for (const Drawn& each : draw_cases(target, {}, seed, number)) contents += content_hash(each.test);
    }
    return contents;
  };
  return contents_of(a) == contents_of(b);
}

}  // namespace assay
