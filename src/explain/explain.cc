#include "explain/explain.h"

#include <fmt/format.h>

#include "base/progress.h"
#include "bench/rounds.h"
#include "explain/experiments.h"
#include "explain/smallest.h"
#include "host/memory.h"

namespace assay {
namespace {

// The baseline computes the operands, in eager mode if it can, since an unrolled program is slow to compile.
ExperimentPlan plan_on(const Subject& baseline, const Case& test, const BenchOptions& options) {
  const bool avoids_compiling = baseline.mode == Mode::compiled && baseline.offers(Mode::eager);
  Worker worker(avoids_compiling ? baseline.with_mode(Mode::eager) : baseline, {.timeout = options.timeout});
  return plan_experiments(test, options.threads, options.seed, worker);
}

Inquiry blank_inquiry(const Case& test, const Both<Subject>& subjects, int threads) {
  return {{.workload = test.name,
           .content = content_hash(test),
           .threads = threads,
           .subjects = {subjects[0].label, subjects[1].label},
           .modes = {std::string(name_of(subjects[0].mode)), std::string(name_of(subjects[1].mode))}}};
}

}  // namespace

Inquiry explain(const Case& test, const Both<Subject>& subjects, BenchOptions options, bool profiles) {
  if (options.memory_limit == 0) options.memory_limit = usual_memory_limit(subjects.size());
  tell("assay: preparing the experiments\n");
  ExperimentPlan plan = plan_on(subjects[1], test, options);
  if (std::ranges::count(subjects, Mode::compiled, &Subject::mode) == 2) {
    std::erase_if(plan.experiments, [](const PlannedExperiment& each) {
      return each.name == experiment::recorded || each.name == experiment::unrecorded;
    });
  }
  Inquiry inquiry = blank_inquiry(test, subjects, options.threads);
  Explanation& explanation = inquiry.explanation;

  WorkerPair workers;
  for (const std::size_t side : {0, 1})
    workers[side].emplace(subjects[side], placement_for(Setting::as_asked, options));
  // Each program is tried once first. That fills the compilers' caches, and a crash here spoils no other experiment.
  for (PlannedExperiment& each : plan.experiments) {
    if (each.setting == Setting::steady_allocator && each.name != experiment::steady_allocator && each.problem.empty())
      each.problem = problem_with(each.replay.test, workers);
  }
  tell("assay: timing the costliest ops\n");
  explanation.ops = time_ops(plan.ops, workers, options);
  for (const std::size_t side : {0, 1}) {
    explanation.profiles[side] = profiles ? sample_profile(test, *workers[side], inquiry.stacks[side])
                                          : SampledProfile{.problem = "a quick run takes none"};
    workers[side].reset();
  }

  explanation.experiments = run_experiments(plan.experiments, subjects, options);
  if (!is_gap(speed_of(explanation.ratio()))) return inquiry;
  if (std::optional<Reduction> reduction = smallest_program(plan, explanation, subjects, options)) {
    explanation.smallest = reduction->program;
    inquiry.smallest_case = std::move(reduction->text);
  }
  return inquiry;
}

Inquiry explain_overrun(const Case& test, const Both<Subject>& subjects, const Gap& gap, const BenchOptions& options) {
  constexpr double loading_seconds = 5;
  Inquiry inquiry = blank_inquiry(test, subjects, options.threads);
  Explanation& explanation = inquiry.explanation;
  explanation.overrun = {gap.cost, gap.amounts[0]};
  explanation.baseline_amount = gap.amounts[1];
  explanation.profiles[1].problem = "it finished";
  Worker worker(subjects[0], pinned(options.threads, loading_seconds));
  const double limit = options.memory_limit > 0 ? options.memory_limit : usual_memory_limit(subjects.size());
  const MemoryGuard guard(worker.pid(), resident_memory(worker.pid()) + limit);
  explanation.profiles[0] = sample_loading(test, worker, inquiry.stacks[0]);
  return inquiry;
}

}  // namespace assay
