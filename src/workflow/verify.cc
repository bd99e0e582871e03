#include "workflow/verify.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/lists.h"
#include "base/progress.h"
#include "bench/measure.h"
#include "exam/carry_over.h"
#include "exam/examination.h"
#include "subject/entry.h"
#include "subject/launch.h"
#include "workflow/diagnosing.h"
#include "workflow/keep.h"
#include "workflow/verify_timing.h"

namespace assay {
namespace {

std::vector<Subject> in_each_mode(const Subject& subject, bool quick) {
  if (subject.mode != Mode::best && (quick || subject.mode_is_written)) return {subject};
  return mapped(subject.modes, [&](Mode mode) { return mode == subject.mode ? subject : subject.with_mode(mode); });
}

// It ends at whichever limit comes first.
HuntOptions hunt_options(const Subject& subject, const VerifyOptions& options) {
  // Cases take milliseconds. One that times out is tried again with more time before it counts.
  const double usual_timeout = options.quick ? 2 : 10;
  // Confirming one hang can take 20 s, and the other ops must still get their turn.
  return {.seconds = options.quick ? 60.0 : 180.0,
          .cases = options.quick ? 1500 : 20'000,
          .timeout = subject.mode == Mode::compiled || subject.is_on_card() ? 0 : usual_timeout,
          .triage = {options.seed},
          .cases_of_form = options.quick ? 8 : 20};
}

// The experiments on all of a hunt's findings take minutes, and only these can be the worst.
void diagnose_ordinary_findings(const std::filesystem::path& folder, const std::string& owner, std::uint64_t seed) {
  const History history(folder.parent_path().parent_path());
  std::vector<const TrackedFinding*> findings;
  for (const TrackedFinding& each : history.findings) {
    const std::string& trigger = each.latest->trigger;
    if (each.run->name == folder.filename() && each.subject().owner() == owner &&
        (trigger.empty() || trigger.starts_with(plain_trigger)))
      findings.push_back(&each);
  }
  diagnose_findings(history, findings, "", {"faults"}, seed);
}

}  // namespace

Breadth breadth_of(bool quick) {
  if (quick) return {{Dtype::float64, Dtype::complex128}, {Check::value, Check::jvp, Check::vjp}};
  return {floating_dtypes(), {all_checks.begin(), all_checks.end()}};
}

void hunt_library(const std::vector<const Op*>& ops, const Breadth& breadth, std::vector<Worker> workers,
                  const HuntOptions& options, const Waivers& waivers, Run& run) {
  run.add_subject(workers[0].subject(), workers[0].identity());
  const Target target = library_target(ops, breadth.dtypes, breadth.checks, workers);
  Hunt found = hunt(target, workers, options);
  add_hunt(run, found, target);
  for (Finding& finding : found.findings) {
    finding.waiver = waivers.reason_for(finding);
    run.add_finding(finding);
  }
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

std::filesystem::path verify(const Subject& subject, const std::vector<Subject>& rivals, const VerifyOptions& options,
                             const std::filesystem::path& record, Run& run) {
  const std::vector<const Op*> ops = ops_named(options.ops);
  const Waivers waivers = Waivers::of_record(record);
  std::vector<Subject> all = rivals;
  all.insert(all.begin(), subject);
  std::vector<Subject> prompt;
  std::vector<Subject> slow;
  for (const Subject& named : all) {
    install(named);
    for (const Subject& each : in_each_mode(named, options.quick || &named != all.data())) {
      (each.compiles_slowly() ? slow : prompt).push_back(each);
      if (&named == all.data() && (subject.mode == Mode::best || each.mode == subject.mode))
        run.coverage().require(each.label);
    }
  }
  const auto check_ops = [&] {
    check_builtins(ops, prompt, breadth_of(options.quick), options.seed, run);
    check_builtins(ops, slow, {{Dtype::float64}, breadth_of(true).checks, 1}, options.seed, run);
  };
  if (!options.ops.empty()) {
    check_ops();
    return keep(run, record);
  }

  const Subject hunted = in_each_mode(subject, true).at(0);
  const HuntOptions hunting = hunt_options(hunted, options);
  std::vector<JobProgress::Step> steps{
      {"checking every op on ordinary inputs", options.quick ? 30.0 * static_cast<double>(all.size()) : 900.0},
      {"searching at extreme values and odd shapes", options.quick ? 60.0 : 360.0}};
  if (!rivals.empty()) std::ranges::move(timing_steps(options.quick), std::back_inserter(steps));
  steps.push_back({"finding the causes of wrong results", options.quick ? 15.0 : 120.0});
  JobProgress progress(std::move(steps));
  // A hunt's counts belong to the run's first subject.
  std::vector<Worker> workers =
      start_workers({hunted}, {.timeout = hunting.timeout, .timeout_grows = hunting.timeout > 0});
  run.add_subject(hunted, workers[0].identity());
  progress.begin_step();
  check_ops();
  progress.begin_step();
  hunt_library(ops, breadth_of(options.quick), std::move(workers), hunting, waivers, run);
  if (!rivals.empty()) time_against_rivals(all, options, progress, run);
  progress.begin_step();
  std::filesystem::path folder = keep(run, record);
  diagnose_ordinary_findings(folder, run.data().subjects[0].owner(), options.seed);
  return folder;
}

}  // namespace assay
