#include "workflow/rerun.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/progress.h"
#include "bench/best_mode.h"
#include "exam/examination.h"
#include "fuzz/triage.h"
#include "judge/ratios.h"
#include "program/case_file.h"
#include "record/digest.h"
#include "report/gap_text.h"
#include "report/timings.h"
#include "subject/entry.h"
#include "subject/label.h"
#include "workflow/gaps.h"

namespace assay {
namespace {

using Batch = std::vector<Rerun*>;

// What one of a finding's cases showed.
struct CaseOutcome {
  // From weakest to strongest: one undecided case keeps a finding from being gone.
  enum Kind : std::uint8_t { gone, undecided, present };

  Kind kind = undecided;
  std::string evidence;
  bool has_crashed = false;
};

CaseOutcome case_outcome(const CheckResult& result, const FailedCase& stored) {
  const Verdict& verdict = result.verdict;
  CaseOutcome outcome{CaseOutcome::undecided,
                      fmt::format("{} is {}: {}", query_text(result.query), name_of(verdict.grade), describe(verdict))};
  if (fails(verdict.grade) && !timed_out(verdict)) {
    outcome.kind = CaseOutcome::present;
    outcome.has_crashed = verdict.grade == Grade::crashed;
  } else if (is_right(verdict) || std::ranges::count(stored.nestings, result.query.nesting) == 0) {
    outcome.kind = CaseOutcome::gone;
  }
  return outcome;
}

// Without a hash, the record still knows the op and what the inputs look like.
bool is_intact(const Case& test, const FailedCase& stored, const std::string& topic) {
  if (!stored.file_content.empty()) return content_hash(test) == stored.file_content;
  const bool has_op = find_op(topic) == nullptr || std::ranges::count(ops_used(test.program), topic) > 0;
  return has_op && (stored.inputs.empty() || inputs_text(test) == stored.inputs);
}

// Tries each finding's case at that position.
std::vector<CaseOutcome> check_cases(const History& history, const Batch& batch, std::size_t position,
                                     std::vector<WorkerPool>& pools, std::uint64_t seed, Run& run) {
  std::vector<CaseOutcome> outcomes(batch.size());
  std::vector<Case> cases(batch.size(), Case{.checks = {}});
  for (std::size_t i = 0; i < batch.size(); ++i) {
    try {
      cases[i] = case_of(history, *batch[i]->finding, position);
    } catch (const InputError& error) {
      outcomes[i].evidence = error.what();
    }
  }
  Progress progress("findings", cases.size());
  const auto grade = [&](std::size_t i, const std::vector<Response>& responses) {
    if (responses.empty()) return std::vector<Verdict>();
    if (batch[i]->finding->latest->is_by_ratios) {
      std::vector<Verdict> verdicts = grade_all(cases[i], responses, {.ratios = std::make_shared<const KnownValues>()});
      if (fails(verdicts.at(0).grade)) return verdicts;
    }
    return grade_all(cases[i], responses, {.seed = seed});
  };
  examine(cases, pools, grade, [&](std::size_t i, const std::vector<CheckResult>& results) {
    progress.advance();
    if (results.empty()) return;
    const Occurrence& occurrence = *batch[i]->finding->latest;
    const FailedCase& stored = occurrence.cases[position];
    run.add_rerun(occurrence.id, stored.content, cases[i], results, occurrence.topic);
    const auto weight = [&](const CheckResult& each) {
      return std::pair(case_outcome(each, stored).kind, each.query.nesting == stored.nestings[0]);
    };
    outcomes[i] = case_outcome(*std::ranges::max_element(results, {}, weight), stored);
  });
  return outcomes;
}

void check_again(const History& history, Batch batch, std::uint64_t seed, Run& run) {
  std::vector<Worker> workers = start_workers({batch[0]->subject});
  run.add_subject(workers[0].subject(), workers[0].identity());
  std::vector<WorkerPool> pools(workers.begin(), workers.end());
  for (std::size_t position = 0; !batch.empty(); ++position) {
    const std::vector<CaseOutcome> outcomes = check_cases(history, batch, position, pools, seed, run);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      Rerun& each = *batch[i];
      const CaseOutcome::Kind so_far = each.failed ? CaseOutcome::gone : CaseOutcome::undecided;
      if (position > 0 && outcomes[i].kind <= so_far) continue;
      each.failed = outcomes[i].kind == CaseOutcome::undecided
                        ? std::nullopt
                        : std::optional(outcomes[i].kind == CaseOutcome::present);
      each.evidence = outcomes[i].evidence;
      each.has_crashed = outcomes[i].has_crashed;
    }
    std::erase_if(batch, [&](const Rerun* each) {
      return each->failed == true || position + 1 == each->finding->latest->cases.size();
    });
  }
}

void take_outcome(const Benchmark& benchmark, Rerun& rerun) {
  const Gap& stored = rerun.finding->latest->gap;
  const Measurement& measurement =
      *std::ranges::find(benchmark.measurements, stored.entry().content, &Measurement::content);
  const Comparison each = compare(measurement, 0, 1);
  rerun.evidence = each.ratio ? fmt::format("{} against {}: {}, {}", each.subject.label, each.baseline.label,
                                            interval_text(*each.ratio), verdict_text(each))
                              : each.reason;
  const std::vector<Gap> gaps = gaps_in(stored.is_growth() ? benchmark.measurements : std::vector{measurement});
  // The first of a pair asks whether the subject is the worse.
  const auto gap = std::ranges::find_if(gaps, [&](const Gap& other) { return other.asks_as(stored); });
  if (gap == gaps.end() || gap->slower != rerun.subject.label) return;
  rerun.failed = gap->is_shown;
  if (!gap->is_plain() && gap->ratio.estimate > 0) rerun.evidence = gap_statement(*gap, gap->slower, gap->faster);
}

void time_again(const History& history, Batch batch, std::uint64_t seed, Run& run) {
  const std::vector<Subject> subjects{batch[0]->subject, *batch[0]->baseline};
  const BenchOptions options{.threads = batch[0]->finding->latest->gap.threads, .seed = seed};
  std::vector<Workload> workloads;
  std::set<std::string> contents;
  std::erase_if(batch, [&](Rerun* each) {
    try {
      validate(options);
      for (const Gap::Entry& entry : each->finding->latest->gap.entries) {
        if (contents.contains(entry.content)) continue;
        workloads.push_back(stored_workload(history, *each->finding, entry));
        contents.insert(entry.content);
      }
      return false;
    } catch (const InputError& error) {
      each->evidence = error.what();
      return true;
    }
  });
  if (batch.empty()) return;
  const Benchmark benchmark = benchmark_into(run, workloads, subjects, options);
  for (Rerun* each : batch) take_outcome(benchmark, *each);
}

// Only a command's worker can tell, so it is asked once.
std::string library_of(const Subject& subject) {
  if (subject.entry->source != Source::command) return subject.entry->library.name;
  static std::map<std::string, std::string> libraries;
  if (!libraries.contains(subject.name))
    libraries[subject.name] = Worker(in_measured_mode(subject, "")).identity().library;
  return libraries[subject.name];
}

}  // namespace

bool stands_for(const Subject& subject, const RunSubject& stored) {
  const bool has_mode =
      subject.mode_is_written ? name_of(subject.mode) == stored.mode : subject.offers(parse_mode(stored.mode));
  return has_mode &&
         (subject.name == stored.owner() || library_of(subject) + suffix_of(subject.entry->device) == stored.owner());
}

Subject subject_for(const RunSubject& stored, const std::vector<Subject>& chosen) {
  const auto found = std::ranges::find_if(chosen, [&](const Subject& each) { return stands_for(each, stored); });
  // A record must not choose which file is run.
  if (found == chosen.end() && stored.is_kernel)
    throw InputError("{} is a kernel: give it to repro as --kernel, with the --on that found it", stored.owner());
  const std::string name = parse_label(stored.owner()).name;
  const bool is_known = std::ranges::count(known_subjects(), name, &Subject::name) > 0;
  const Subject subject = found != chosen.end() ? *found : find_subject(is_known ? stored.owner() : stored.label);
  const Mode mode = parse_mode(stored.mode);
  return subject.mode == mode ? subject : subject.with_mode(mode);
}

Case case_of(const History& history, const TrackedFinding& finding, std::size_t position) {
  const FailedCase& stored = finding.latest->cases.at(position);
  const std::filesystem::path file = history.record / History::file_of(finding, position);
  Case test = read_case(file, finding.run->seed);
  if (!is_intact(test, stored, finding.latest->topic))
    throw InputError("{} has been changed, so it is not the case that failed", file.string());
  test.checks = {finding.latest->check};
  return test;
}

Workload stored_workload(const History& history, const TrackedFinding& finding, const Gap::Entry& entry) {
  const std::filesystem::path file = history.record / program_file(entry.content);
  // A built-in workload needs no file, as long as it is the same.
  Workload workload =
      std::filesystem::exists(file) ? read_stored_workload(file) : builtin_workload(entry.workload, finding.run->seed);
  if (content_hash(workload.test) != entry.content)
    throw InputError("{} is missing or changed, so the workload is not the one that was measured", file.string());
  workload.test.name = entry.workload;
  return workload;
}

Workload workload_of(const History& history, const TrackedFinding& finding) {
  return stored_workload(history, finding, finding.latest->gap.entry());
}

void rerun(const History& history, std::vector<Rerun>& reruns, std::uint64_t seed, Run& run) {
  std::map<std::tuple<std::string, std::string, int, std::string>, Batch> batches;
  for (Rerun& each : reruns) {
    if (each.subject.entry == nullptr) continue;
    const Gap& gap = each.finding->latest->gap;
    // Another finding's workloads could add rungs to a ladder.
    const std::string ladder = gap.is_growth() ? each.finding->id() : "";
    batches[{each.baseline ? each.baseline->label : "", each.subject.label, gap.threads, ladder}].push_back(&each);
  }
  for (const auto& [key, batch] : batches) (batch[0]->baseline ? time_again : check_again)(history, batch, seed, run);
}

}  // namespace assay
