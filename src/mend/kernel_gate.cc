#include "mend/kernel_gate.h"

#include "base/files.h"
#include "base/stopwatch.h"
#include "exam/carry_over.h"
#include "exam/examination.h"
#include "judge/reason.h"
#include "subject/entry.h"
#include "workflow/regression.h"

namespace assay {
namespace {

// A kernel's first 100 cases take each axis past each limit. It gets more while they come quickly.
constexpr Index least_gated_cases = 100;
constexpr Index most_gated_cases = 400;
constexpr double gating_seconds = 10;

Target gate_target(const Finder& base, const std::vector<Worker>& workers) {
  Target target = base.target;
  KernelClaim claim = base.claim.value();
  if (target.checks.empty()) target.checks = {Check::value};
  if (base.subject.has_derivatives()) add_once(target.checks, Check::vjp);
  claim.has_derivatives = base.subject.has_derivatives();
  target.kernel = kernel_form(claim, workers[1].identity().operands, base.subject);
  // Whatever else the base gets right must stay right. A compiled kernel would misread another dtype.
  const bool is_python = extension_of(base.subject.entry->kernel.value().file) == ".py";
  if (is_python || target.dtypes.empty()) add_once(target.dtypes, Dtype::float32);
  if (is_python) add_once(target.dtypes, Dtype::float64);
  if (const Op* like = find_op(claim.like)) target.ops = {like};
  target.layouts = offered_layouts(target.layouts, workers);
  return target;
}

// Drawn values are often extreme, so a change in which excuse applies is no regression. To decline is one.
GateItem::Outcome drawn_outcome(const Verdict& head, const Verdict& base) {
  const bool is_excused = head.grade == Grade::undecided && head.reason != Reason::declined;
  return is_excused ? GateItem::skipped : outcome_of(head, base);
}

class KernelGate {
 public:
  KernelGate(const Finder& base, const Subject& head, const GatePolicy& policy, std::uint64_t seed, Run& run)
      : workers_(start_workers({head, base.subject})),
        target_(gate_target(base, workers_)),
        policy_(&policy),
        seed_(seed),
        run_(&run) {
    for (const Worker& worker : workers_) run.add_subject(worker.subject(), worker.identity());
  }

  GateItem run() && {
    std::vector<WorkerPool> pools(workers_.begin(), workers_.end());
    const Stopwatch spent;
    for (Index number = 0; !blocking_ && number < most_gated_cases && cases_ < most_gated_cases; ++number) {
      if (cases_ >= least_gated_cases && spent.seconds() > gating_seconds) break;
      const std::vector<Case> cases = mapped(draw_cases(target_, {}, seed_, number), &Drawn::test);
      examine(
          cases, pools,
          [&](std::size_t i, const auto& responses) { return grade_all(cases[i], responses, hunting_options(seed_)); },
          [&](std::size_t i, const std::vector<CheckResult>& results) { take(cases[i], results); });
    }
    if (blocking_) return *blocking_;
    const std::string& name = workers_[0].subject().label;
    if (workers_[0].carry_over() != nullptr && workers_[1].carry_over() == nullptr)
      return {"hunt", name, GateItem::blocked, "its answer now depends on an earlier call in the same process"};
    if (passes_ == 0) return {"hunt", name, GateItem::unverified, fmt::format("none of {} drawn cases passed", cases_)};
    return {"hunt", name, GateItem::passed, fmt::format("nothing became worse in {} drawn cases", cases_)};
  }

 private:
  void take(const Case& test, const std::vector<CheckResult>& results) {
    ++cases_;
    const std::size_t queries = results.size() / 2;
    for (std::size_t q = 0; q < queries && !blocking_; ++q) {
      const GateItem::Outcome outcome = drawn_outcome(results[q].verdict, results[queries + q].verdict);
      run_->coverage().add(test, results[q]);
      passes_ += outcome == GateItem::passed ? 1 : 0;
      if (outcome != GateItem::blocked) continue;
      GateItem item =
          item_of({"hunt", target_.kernel->topic(), outcome}, test, results[q], results[queries + q], policy_->waivers);
      if (item.outcome != GateItem::blocked) continue;
      item.name = results[q].subject;
      item.detail += ". Its inputs: " + inputs_text(test);
      item.file = run_->add_case(test).first;
      blocking_ = std::move(item);
    }
  }

  // The head's, then the base's.
  std::vector<Worker> workers_;
  Target target_;
  const GatePolicy* policy_;
  std::uint64_t seed_;
  Run* run_;
  Index cases_ = 0;
  Index passes_ = 0;
  std::optional<GateItem> blocking_;
};

}  // namespace

GateItem kernel_gate(const Finder& base, const Subject& head, const GatePolicy& policy, std::uint64_t seed, Run& run) {
  return KernelGate(base, head, policy, seed, run).run();
}

}  // namespace assay
