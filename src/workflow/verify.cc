#include "workflow/verify.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/lists.h"
#include "base/progress.h"
#include "bench/measure.h"
#include "exam/carry_over.h"
#include "exam/examination.h"
#include "subject/entry.h"
#include "workflow/gaps.h"

namespace assay {
namespace {

constexpr std::size_t gaps_explained = 3;

std::vector<Subject> in_each_mode(const Subject& subject, bool quick) {
  if (subject.mode != Mode::best && (quick || subject.mode_is_written)) return {subject};
  return mapped(subject.modes, [&](Mode mode) { return mode == subject.mode ? subject : subject.with_mode(mode); });
}

// A mode that the user wrote stays.
Subject in_mode_if_free(const Subject& subject, Mode mode) {
  return subject.mode_is_written || subject.mode == mode || !subject.offers(mode) ? subject : subject.with_mode(mode);
}

// Times the first subject against each other one, and explains that many of its largest gaps.
void time_against(const std::vector<Subject>& subjects, const std::vector<Workload>& workloads, std::size_t explained,
                  const VerifyOptions& options, Run& run) {
  BenchOptions bench{.effort = options.quick ? quick_effort : Effort{}, .seed = options.seed};
  for (std::size_t i = 1; i < subjects.size(); ++i) bench.pairs.emplace_back(0, i);
  if (bench.pairs.empty()) return;
  const std::vector<Comparison> comparisons = comparisons_in(benchmark_into(run, workloads, subjects, bench));
  explain_gaps(largest_slowdowns(comparisons, explained), workloads, subjects,
               {.quick = options.quick, .seed = options.seed}, run);
}

void time_workloads(std::vector<Subject> subjects, const VerifyOptions& options, Run& run) {
  const std::vector<Workload> workloads =
      find_workloads(options.quick ? "tebd,einsum" : "all", {.seed = options.seed, .quick = true});
  const Mode mode = subjects[0].mode_is_written ? subjects[0].mode : Mode::best;
  time_against(mapped(subjects, [&](const Subject& each) { return in_mode_if_free(each, mode); }), workloads,
               options.quick ? 1 : gaps_explained, options, run);
  if (options.quick || subjects[0].mode_is_written || subjects[0].mode != Mode::eager) return;

  std::erase_if(subjects, [](const Subject& each) { return each.mode != Mode::eager; });
  std::vector<Workload> loops;
  std::vector<Workload> others;
  for (const Workload& each : workloads) (each.regime == eager_regime ? loops : others).push_back(each);
  const auto is_compiled_in_use = [](const Subject& each) {
    return !is_meant_to_run_eagerly(each.entry->library.name);
  };
  time_against(subjects, loops, 0, options, run);
  if (is_compiled_in_use(subjects[0])) return;
  std::erase_if(subjects, is_compiled_in_use);
  time_against(subjects, others, 0, options, run);
}

}  // namespace

Breadth breadth_of(bool quick) {
  if (quick) return {{Dtype::float64, Dtype::complex128}, {Check::value, Check::jvp, Check::vjp}};
  return {floating_dtypes(), {all_checks.begin(), all_checks.end()}};
}

void check_builtins(const std::vector<const Op*>& ops, const std::vector<Subject>& subjects, const Breadth& breadth,
                    std::uint64_t seed, Run& run) {
  if (subjects.empty()) return;
  const BuiltinCases builtin = builtin_cases(ops, breadth, seed);
  const std::vector<Case>& cases = builtin.cases;
  std::vector<Worker> workers = start_workers(subjects);
  for (const Worker& worker : workers) run.add_subject(worker.subject(), worker.identity());
  tell("assay: checking {} cases of {} ops\n", cases.size(), ops.size());
  Progress progress("cases", cases.size());
  examine(cases, workers, JudgingOptions{.seed = seed},
          [&](std::size_t position, const std::vector<CheckResult>& results) {
            run.add_checks(cases[position], results, builtin.origins[position].first->name);
            progress.advance();
          });
  for (const auto& [test, result] : carry_overs(workers, {.seed = seed}))
    run.add_checks(test, {result}, std::string(carry_over_topic));
}

void verify(const Subject& subject, const std::vector<Subject>& rivals, const VerifyOptions& options, Run& run) {
  const std::vector<const Op*> ops = ops_named(options.ops);
  std::vector<Subject> timed = rivals;
  timed.insert(timed.begin(), subject);
  std::vector<Subject> prompt;
  std::vector<Subject> slow;
  for (const Subject& named : timed) {
    for (const Subject& each : in_each_mode(named, options.quick || &named != timed.data()))
      (each.compiles_slowly() ? slow : prompt).push_back(each);
  }
  check_builtins(ops, prompt, breadth_of(options.quick), options.seed, run);
  check_builtins(ops, slow, {{Dtype::float64}, breadth_of(true).checks, 1}, options.seed, run);
  if (!rivals.empty() && options.ops.empty()) time_workloads(timed, options, run);
}

}  // namespace assay
