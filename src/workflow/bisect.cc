#include "workflow/bisect.h"

#include <cmath>

#include "base/error.h"
#include "base/lists.h"
#include "base/progress.h"
#include "fault/bisection.h"
#include "report/timings.h"
#include "subject/lineage.h"
#include "workflow/gaps.h"
#include "workflow/rerun.h"

namespace assay {
namespace {

class Prober {
 public:
  Prober(const History& history, const TrackedFinding& finding, std::function<Subject()> good, std::uint64_t seed,
         Run& run)
      : history_(&history), finding_(&finding), good_(std::move(good)), seed_(seed), run_(&run) {}

  // Whether that version is bad. Nothing where it does not build, or gives no verdict.
  std::optional<bool> is_bad(const Lineage& lineage, std::size_t position) {
    BisectionStep step{lineage.versions()[position]};
    try {
      finding_->is_gap() ? time(lineage.at(position), step) : check(lineage.at(position), step);
    } catch (const std::runtime_error& error) {
      step.evidence = fit_for_record(last_lines(error.what(), 1));
    }
    tell("assay: {} is {}: {}\n", step.version,
         !step.is_bad   ? "skipped"
         : *step.is_bad ? "bad"
                        : "good",
         step.evidence);
    return run_->data().bisection.emplace_back(std::move(step)).is_bad;
  }

 private:
  void check(const Subject& subject, BisectionStep& step) {
    std::vector<Rerun> reruns{{finding_, subject}};
    rerun(*history_, reruns, seed_, *run_);
    // A version that crashes cannot show whether its numbers are right.
    if (!reruns[0].has_crashed || finding_->latest->grade == Grade::crashed) step.is_bad = reruns[0].failed;
    step.evidence = reruns[0].evidence;
  }

  // A gap of preparation, memory or growth, or a time-out, has a wide margin and a rule of its own.
  void time_by_rule(const Subject& subject, BisectionStep& step) {
    std::vector<Rerun> reruns{{finding_, subject, good_()}};
    rerun(*history_, reruns, seed_, *run_);
    step.is_bad = reruns[0].failed;
    step.evidence = reruns[0].evidence;
  }

  // The first version that is timed must be the bad end. Each later one is bad if it is nearer to that than to the good
  // end, and gets more restarts while its interval leaves that open.
  void time(const Subject& subject, BisectionStep& step) {
    constexpr int most_restarts = 28;
    if (!finding_->latest->gap.is_plain()) return time_by_rule(subject, step);
    BenchOptions options{.effort = {.confirming_restarts = 0}, .threads = finding_->latest->gap.threads, .seed = seed_};
    validate(options);
    const std::vector workloads{workload_of(*history_, *finding_)};
    for (; options.effort.restarts <= most_restarts; options.effort.restarts *= 2) {
      const Comparison each = comparisons_in(benchmark_into(*run_, workloads, {subject, good_()}, options)).at(0);
      step.evidence = each.ratio ? interval_text(*each.ratio) + " times the good version's time" : each.reason;
      if (!each.ratio) return;
      if (!divide_) {
        step.is_bad = each.verdict == Speed::slower;
        if (each.verdict == Speed::inconclusive) continue;
        divide_ = std::sqrt(each.ratio->estimate);
        return;
      }
      step.is_bad = each.ratio->estimate > *divide_;
      if (each.ratio->low > *divide_ || each.ratio->high < *divide_) return;
    }
    step.is_bad.reset();
  }

  const History* history_;
  const TrackedFinding* finding_;
  std::function<Subject()> good_;
  std::uint64_t seed_;
  Run* run_;
  // The ratio halfway between the two ends.
  std::optional<double> divide_;
};

// The lineage's last version has the change, and its first lacks it.
void search(const Lineage& lineage, Prober& prober, BisectResult& result) {
  const auto has_changed = [&](const Lineage& line, std::size_t position) {
    const std::optional<bool> is_bad = prober.is_bad(line, position);
    return is_bad ? std::optional(*is_bad != result.is_fix) : std::nullopt;
  };
  Bisection bisection(lineage.parents());
  while (const std::optional<std::size_t> next = bisection.next()) {
    const std::optional<bool> changed = has_changed(lineage, *next);
    changed ? bisection.mark(*next, *changed) : bisection.skip(*next);
  }
  const Bisection::Positions suspects = bisection.suspects();
  result.suspects = mapped(suspects, [&](std::size_t position) { return lineage.versions()[position]; });
  if (suspects.size() != 1) return;
  result.before = lineage.versions()[lineage.parents()[suspects[0]].at(0)];
  // A merge may only have brought the change in.
  for (const Lineage& branch : lineage.branches_into(suspects[0])) {
    const std::optional<bool> at_tip = has_changed(branch, branch.versions().size() - 1);
    if (at_tip == false) continue;
    const std::optional<bool> at_fork = has_changed(branch, 0);
    if (at_tip == true && at_fork == false) return search(branch, prober, result);
    if (at_fork != true)
      result.suspects.insert(result.suspects.end(), branch.versions().begin() + 1, branch.versions().end());
  }
}

}  // namespace

BisectResult bisect(const History& history, const TrackedFinding& finding, const Subject& subject,
                    const BisectOptions& options, Run& run) {
  const Lineage lineage(subject, options.good, options.bad, options.versions);
  BisectResult result{.is_fix = !lineage.is_first_older()};
  const std::size_t last = lineage.versions().size() - 1;
  const std::size_t good = result.is_fix ? last : 0;
  Prober prober(history, finding, [&] { return lineage.at(good); }, options.seed, run);
  if (prober.is_bad(lineage, last - good) == true && (finding.is_gap() || prober.is_bad(lineage, good) == false))
    search(lineage, prober, result);
  return result;
}

}  // namespace assay
