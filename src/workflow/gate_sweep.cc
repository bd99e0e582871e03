#include "workflow/gate_sweep.h"

#include <fmt/format.h>

#include "base/progress.h"
#include "exam/examination.h"
#include "host/allocator.h"
#include "oracle/sweep.h"
#include "workflow/regression.h"
#include "workflow/side_by_side.h"

namespace assay {
namespace {

class Sweeper {
 public:
  Sweeper(std::vector<Worker>& workers, const Waivers& waivers, std::uint64_t seed, Run& run)
      : pools_(workers.begin(), workers.end()), waivers_(&waivers), seed_(seed), run_(&run) {}

  // One blocking case is enough for an op, and to grade large answers that differ is slow.
  void sweep(const Op& op, Dtype dtype, const std::vector<Check>& checks) {
    const OpSweep sweep(op, dtype, checks, seed_);
    if (!is_blocked(op)) compare(op, sweep.ladders(), true);
    if (!is_blocked(op)) compare(op, sweep.extremes(), false);
    if (!is_blocked(op)) compare(op, sweep.shapes(), false);
  }

  std::vector<GateItem> items() && {
    std::vector<GateItem> items;
    for (auto& [op, worst] : worst_) {
      if (worst.item.outcome >= GateItem::waived) worst.item.file = run_->add_case(worst.test).first;
      if (worst.item.outcome > GateItem::skipped) items.push_back(std::move(worst.item));
    }
    if (items.empty() && cases_ > 0) {
      items.push_back({"hunt", fmt::format("{} cases of the sweep", cases_), GateItem::passed,
                       fmt::format("nothing became worse in {} ops", worst_.size())});
    }
    return items;
  }

 private:
  struct Worst {
    GateItem item;
    Case test;
  };

  [[nodiscard]] bool is_blocked(const Op& op) { return worst_[&op].item.outcome == GateItem::blocked; }

  void compare(const Op& op, const std::vector<Case>& cases, bool are_ladders) {
    if (cases.empty()) return;
    std::vector<std::vector<std::optional<Index>>> rungs(cases.size());
    const auto grade = [&](std::size_t i, const std::vector<Response>& responses) {
      SideBySide graded = grade_side_by_side(op, cases[i], responses, seed_);
      rungs[i] = std::move(graded.rungs);
      return std::move(graded.verdicts);
    };
    examine(cases, pools_, grade, [&](std::size_t i, const std::vector<CheckResult>& results) {
      ++cases_;
      for (const CheckResult& result : results) run_->coverage().add(cases[i], result);
      for (std::size_t q = 0; q < rungs[i].size(); ++q) {
        const std::optional<Case> rung = rungs[i][q] ? std::optional(rung_of(cases[i], *rungs[i][q])) : std::nullopt;
        const Case& graded = rung ? *rung : cases[i];
        // A fault that comes with a shape needs the whole case to show again.
        consider(op, graded, are_ladders ? graded : cases[i], results[q], results[rungs[i].size() + q]);
      }
    });
  }

  void consider(const Op& op, const Case& graded, const Case& kept, const CheckResult& head, const CheckResult& base) {
    const GateItem::Outcome outcome = outcome_of_difference(head.verdict, base.verdict);
    GateItem item = item_of({"hunt", op.name, outcome}, graded, head, base, *waivers_);
    Worst& worst = worst_[&op];
    if (item.outcome <= worst.item.outcome) return;
    item.name = fmt::format("{} in the sweep", op.name);
    worst = {std::move(item), outcome >= GateItem::unverified ? kept : Case()};
    worst.test.checks = {head.query.check};
  }

  std::vector<WorkerPool> pools_;
  const Waivers* waivers_;
  std::uint64_t seed_;
  Run* run_;
  // The table of ops is sorted by name, and so is this.
  std::map<const Op*, Worst> worst_;
  int cases_ = 0;
};

}  // namespace

std::vector<GateItem> sweep_items(const SweepPlan& plan, std::vector<Worker>& workers, const Waivers& waivers,
                                  std::uint64_t seed, Run& run) {
  keep_freed_memory();
  Sweeper sweeper(workers, waivers, seed, run);
  Progress progress("sweeps", plan.size());
  for (const auto& [key, checks] : plan) {
    sweeper.sweep(*key.first, key.second, checks);
    progress.advance();
  }
  return std::move(sweeper).items();
}

}  // namespace assay
