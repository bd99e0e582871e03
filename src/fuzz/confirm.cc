#include "fuzz/confirm.h"

#include <fmt/format.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <mutex>

#include "base/progress.h"
#include "exam/carry_over.h"
#include "judge/reason.h"
#include "program/case_bundle.h"
#include "reference/evaluate.h"

namespace assay {
namespace {

// A library may be merely slow, and so may a kernel on more work than this. Each gets more time before it is said to
// hang.
constexpr double trivial_work = 1e4;
constexpr double timeout_factor = 6;

bool is_trivial(const Failure& failure) {
  return failure.form.accepted && evaluation_work(failure.test.program) < trivial_work;
}

// The failing subject answers in a fresh process. If that is slow to start, the same bits from a used one suffice.
Answer answer_of(Worker& worker, const Case& test, const Failure& failure, bool is_failing_subject) {
  if (!worker.starts_quickly()) {
    const bool was_fresh = !worker.is_used();
    Answer answer = worker.run(test, {failure.query})[0];
    if (!is_failing_subject || was_fresh || is_same(answer, failure.answer)) return answer;
  }
  return worker.run_afresh(test, {failure.query})[0];
}

// Whether a fresh process fails the case only after another. If so, the worker's `carry_over` reports the failure.
bool is_carried_over(const Case& test, const Failure& failure, Worker& fresh, Worker& worker,
                     const TriageOptions& options) {
  const auto is_failure = [&](const Answer& answer) {
    return fails(grade_all(test, {{&fresh, failure.query, answer}}, {.seed = options.seed})[0].grade);
  };
  std::optional<CarryOver> shown = with_earlier_cases(test, failure.query, {}, fresh, is_failure);
  if (shown) worker.note_carry_over(std::move(*shown));
  return shown.has_value();
}

Finding finding_of(CarriedOver carried, int group) {
  Finding finding{.op = std::string(carry_over_topic),
                  .dtype = main_dtype(carried.test),
                  .trigger = "a case that follows another",
                  .group = group,
                  .hits = 1};
  finding.modes = {carried.result.query.nesting};
  finding.is_confirmed = true;
  finding.result = std::move(carried.result);
  finding.test = std::move(carried.test);
  return finding;
}

// The script of a finding makes one call, and so cannot show these.
bool needs_other_calls(Reason reason) {
  return reason == Reason::shared_state || reason == Reason::wrong_when_tracked || reason == Reason::wrong_when_frozen;
}

std::optional<Finding> confirmed(const Candidate& candidate, const Failure& failure, Worker& fresh,
                                 const std::vector<Worker*>& workers, const TriageOptions& options) {
  Finding finding = candidate.finding;
  finding.test = failure.test;
  finding.test.checks = {failure.query.check};
  draw_probes(finding.test, options.seed);
  std::vector<Response> responses;
  for (std::size_t i = 0; i < workers.size(); ++i) {
    Worker* worker = i == candidate.subject ? &fresh : workers[i];
    responses.push_back({worker, failure.query, answer_of(*worker, finding.test, failure, i == candidate.subject)});
  }
  responses.push_back({&fresh, failure.query, failure.answer});
  const std::vector<Verdict> verdicts =
      grade_all(finding.test, responses, {.seed = options.seed, .ratios = candidate.ratios});

  finding.is_confirmed = fails(verdicts[candidate.subject].grade, options.strict);
  const Verdict& verdict = finding.is_confirmed ? verdicts[candidate.subject] : verdicts.back();
  if (!fails(verdict.grade, options.strict)) {
    // Shrinking can end at a case that only the hunt's quicker grading fails.
    if (candidate.unshrunk && &failure == &candidate.failure)
      return confirmed(candidate, *candidate.unshrunk, fresh, workers, options);
    tell("assay: a {} of {} on {} is {} when graded in full, so that is no finding\n", name_of(failure.query.check),
         finding.op, fresh.subject().label, name_of(verdict.grade));
    return std::nullopt;
  }
  if (!finding.is_confirmed && timed_out(verdict) && !is_trivial(failure)) {
    tell("assay: {} timed out on {}, but answered when given longer, so that is no finding\n", fresh.subject().label,
         finding.op);
    return std::nullopt;
  }
  if (!finding.is_confirmed && !timed_out(verdict) &&
      is_carried_over(finding.test, failure, fresh, *workers[candidate.subject], options))
    return std::nullopt;
  finding.result = {fresh.subject().label, failure.query, verdict};
  for (std::size_t i = 0; i < workers.size(); ++i) {
    if (i != candidate.subject && verdicts[i].grade == Grade::ok)
      finding.passing.push_back(workers[i]->subject().label);
  }
  if (options.needs_disagreement && finding.passing.empty()) return std::nullopt;
  if (!needs_other_calls(verdict.reason) && fits_script(finding.test))
    finding.reproducer = fresh.source(finding.test, failure.query, verdict.reason == Reason::stale_input);
  return finding;
}

}  // namespace

std::vector<Finding> confirm(const std::vector<Candidate>& candidates, const std::vector<Worker*>& workers,
                             const TriageOptions& options, double timeout) {
  std::map<std::pair<std::size_t, std::string>, std::vector<const Candidate*>> by_op;
  for (const Candidate& each : candidates) by_op[{each.subject, each.finding.op}].push_back(&each);
  std::vector<std::vector<Finding>> found(by_op.size());
  Progress progress("ops confirmed", by_op.size());
  std::mutex advancing;
  tbb::parallel_for(Index{0}, std::ssize(by_op), [&](Index position) {
    const std::vector<const Candidate*>& members = std::next(by_op.begin(), position)->second;
    const bool is_quick = std::ranges::all_of(members, is_trivial, &Candidate::failure);
    Worker fresh(workers[members[0]->subject]->subject(),
                 {.timeout = is_quick ? timeout : timeout_factor * timeout, .timeout_grows = true});
    // Otherwise a thread that waits for the reference would start another op's process.
    tbb::this_task_arena::isolate([&] {
      for (const Candidate* each : members) {
        if (std::optional<Finding> finding = confirmed(*each, each->failure, fresh, workers, options))
          found[position].push_back(std::move(*finding));
      }
    });
    const std::scoped_lock lock(advancing);
    progress.advance();
  });

  std::vector<Finding> findings;
  std::map<int, int> numbers;
  for (std::vector<Finding>& of_op : found) {
    std::ranges::stable_sort(of_op, {}, &Finding::group);
    for (Finding& finding : of_op) {
      finding.group = numbers.try_emplace(finding.group, numbers.size() + 1).first->second;
      findings.push_back(std::move(finding));
    }
  }
  int group = static_cast<int>(numbers.size());
  for (Worker* worker : workers) {
    for (CarriedOver& each : carry_overs({worker, 1}, {.seed = options.seed}))
      findings.push_back(finding_of(std::move(each), ++group));
  }
  return findings;
}

}  // namespace assay
