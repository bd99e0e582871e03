#include "workflow/verify.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/lists.h"
#include "base/progress.h"
#include "bench/measure.h"
#include "exam/carry_over.h"
#include "exam/examination.h"
#include "workflow/gaps.h"

namespace assay {
namespace {

constexpr std::size_t gaps_explained = 3;

std::vector<Subject> in_each_mode(const Subject& subject, bool quick) {
  if (quick || subject.mode_is_written) return {subject};
  return mapped(subject.modes, [&](Mode mode) { return mode == subject.mode ? subject : subject.with_mode(mode); });
}

// The rival in the subject's mode, if it has that mode and the user left the choice open.
Subject counterpart(const Subject& rival, const Subject& subject) {
  const bool follows = !rival.mode_is_written && rival.mode != subject.mode && rival.offers(subject.mode);
  return follows ? rival.with_mode(subject.mode) : rival;
}

void time_workloads(const std::vector<Subject>& variants, const std::vector<Subject>& rivals,
                    const VerifyOptions& options, Run& run) {
  std::vector<Subject> subjects = variants;
  std::vector<Pair> pairs;
  for (std::size_t i = 0; i < variants.size(); ++i) {
    for (const Subject& rival : rivals) {
      const Subject baseline = counterpart(rival, variants[i]);
      const auto position = std::ranges::find(subjects, baseline.label, &Subject::label) - subjects.begin();
      if (position == std::ssize(subjects)) subjects.push_back(baseline);
      pairs.emplace_back(i, position);
    }
  }
  const std::vector<Workload> workloads =
      find_workloads(options.quick ? "tebd,einsum" : "all", {.seed = options.seed, .quick = true});
  const BenchOptions bench{.effort = options.quick ? quick_effort : Effort{}, .seed = options.seed, .pairs = pairs};
  const std::vector<Comparison> comparisons = comparisons_in(benchmark_into(run, workloads, subjects, bench));
  explain_gaps(largest_slowdowns(comparisons, options.quick ? 1 : gaps_explained), workloads, subjects,
               {.quick = options.quick, .seed = options.seed}, run);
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
  fmt::print(stderr, "assay: checking {} cases of {} ops\n", cases.size(), ops.size());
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
  const std::vector<Subject> variants = in_each_mode(subject, options.quick);
  std::vector<Subject> prompt;
  std::vector<Subject> slow;
  for (const auto* group : {&variants, &rivals}) {
    for (const Subject& each : *group) (each.compiles_slowly() ? slow : prompt).push_back(each);
  }
  check_builtins(ops, prompt, breadth_of(options.quick), options.seed, run);
  check_builtins(ops, slow, {{Dtype::float64}, breadth_of(true).checks, 1}, options.seed, run);
  if (!rivals.empty() && options.ops.empty()) time_workloads(variants, rivals, options, run);
}

}  // namespace assay
