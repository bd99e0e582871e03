#include "fuzz/confirm.h"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <mutex>

#include "base/progress.h"
#include "reference/evaluate.h"

namespace assay {
namespace {

// A subject may be merely slow on more work than this, so it gets more time before it is said to hang.
constexpr double trivial_work = 1e4;
constexpr double patience = 6;

bool timed_out(const Verdict& verdict) { return verdict.reason.starts_with("the worker timed out"); }

std::optional<Finding> confirmed(const Suspicion& suspicion, Worker& fresh, const std::vector<Worker*>& workers,
                                 const TriageOptions& options) {
  const Failure& failure = suspicion.failure;
  Finding finding = suspicion.finding;
  finding.test = failure.test;
  draw_probes(finding.test, options.seed);
  std::vector<Testimony> testimonies;
  for (std::size_t i = 0; i < workers.size(); ++i) {
    Worker* worker = i == suspicion.subject ? &fresh : workers[i];
    testimonies.push_back({worker, failure.query, worker->run(finding.test, {failure.query})[0]});
  }
  testimonies.push_back({&fresh, failure.query, failure.answer});
  const std::vector<Verdict> verdicts = grade_all(finding.test, testimonies, {.seed = options.seed});

  finding.is_confirmed = fails(verdicts[suspicion.subject].grade, options.strict);
  const Verdict& verdict = finding.is_confirmed ? verdicts[suspicion.subject] : verdicts.back();
  if (!fails(verdict.grade, options.strict) || (!finding.is_confirmed && timed_out(verdict))) return std::nullopt;
  finding.result = {fresh.subject().label, failure.query, verdict};
  for (std::size_t i = 0; i < workers.size(); ++i) {
    if (i != suspicion.subject && verdicts[i].grade == Grade::ok)
      finding.passing.push_back(workers[i]->subject().label);
  }
  if (options.needs_disagreement && finding.passing.empty()) return std::nullopt;
  finding.reproducer = fresh.source(finding.test, failure.query);
  return finding;
}

}  // namespace

std::vector<Finding> confirm(const std::vector<Suspicion>& suspicions, const std::vector<Worker*>& workers,
                             const TriageOptions& options, double timeout) {
  std::vector<std::vector<const Suspicion*>> groups;
  for (const Suspicion& each : suspicions) {
    groups.resize(std::max<std::size_t>(groups.size(), each.finding.group));
    groups[each.finding.group - 1].push_back(&each);
  }
  std::vector<std::vector<Finding>> found(groups.size());
  Progress progress("groups confirmed", groups.size());
  std::mutex advancing;
  tbb::parallel_for(std::size_t{0}, groups.size(), [&](std::size_t g) {
    const bool is_trivial = std::ranges::all_of(
        groups[g], [](const Suspicion* each) { return evaluation_work(each->failure.test.program) < trivial_work; });
    Worker fresh(workers[groups[g][0]->subject]->subject(), {.timeout = is_trivial ? timeout : patience * timeout});
    // Otherwise a thread that waits for the reference would start another group's process.
    tbb::this_task_arena::isolate([&] {
      for (const Suspicion* each : groups[g]) {
        if (std::optional<Finding> finding = confirmed(*each, fresh, workers, options))
          found[g].push_back(std::move(*finding));
      }
    });
    const std::scoped_lock lock(advancing);
    progress.advance();
  });

  std::erase_if(found, [](const std::vector<Finding>& group) { return group.empty(); });
  std::ranges::stable_sort(
      found, {}, [](const std::vector<Finding>& group) { return std::tie(group[0].result.subject, group[0].op); });
  std::vector<Finding> findings;
  for (std::size_t g = 0; g < found.size(); ++g) {
    for (Finding& finding : found[g]) findings.emplace_back(std::move(finding)).group = static_cast<int>(g) + 1;
  }
  return findings;
}

}  // namespace assay
