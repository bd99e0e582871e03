#include "workflow/rerun.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/progress.h"
#include "fuzz/lapack.h"
#include "judge/examination.h"
#include "program/case_file.h"
#include "report/digest.h"
#include "report/timings.h"
#include "subject/entry.h"
#include "workflow/gaps.h"

namespace assay {
namespace {

using Batch = std::vector<Rerun*>;

// Keeps those whose file can be read, and tells the others why not.
template <class Read>
auto read_all(Batch& batch, Read read) {
  std::vector<decltype(read(*batch[0]->finding))> items;
  std::erase_if(batch, [&](Rerun* each) {
    try {
      items.push_back(read(*each->finding));
      return false;
    } catch (const InputError& error) {
      each->evidence = error.what();
      return true;
    }
  });
  return items;
}

// Tries each finding's case at that position. A later case can only show that it is still there.
void check_cases(const History& history, Batch batch, std::size_t position, std::vector<Crew>& crews,
                 std::uint64_t seed, Run& run) {
  const std::vector<Case> cases =
      read_all(batch, [&](const TrackedFinding& each) { return case_of(history, each, position); });
  Progress progress("findings", cases.size());
  const auto grade = [&](std::size_t i, const std::vector<Testimony>& testimonies) {
    if (batch[i]->finding->incident->is_by_ratios) {
      if (Verdict verdict = grade_by_ratios(cases[i], testimonies.at(0).answer); fails(verdict.grade))
        return std::vector{verdict};
    }
    return grade_all(cases[i], testimonies, {.seed = seed});
  };
  examine(cases, crews, grade, [&](std::size_t i, const std::vector<CheckResult>& results) {
    const Incident& incident = *batch[i]->finding->incident;
    run.add_rerun(incident.id, cases[i], results, incident.topic);
    const auto has_failed = [](const CheckResult& each) {
      return fails(each.verdict.grade) && !timed_out(each.verdict);
    };
    const CheckResult& telling = *std::ranges::max_element(results, {}, [&](const CheckResult& each) {
      return std::pair(has_failed(each), each.query.nesting == incident.nesting);
    });
    progress.advance();
    if (position > 0 && !has_failed(telling)) return;
    if (has_failed(telling) || telling.verdict.grade == Grade::ok) batch[i]->failed = has_failed(telling);
    batch[i]->evidence = fmt::format("{} is {}: {}", query_text(telling.query), name_of(telling.verdict.grade),
                                     describe(telling.verdict));
  });
}

void check_again(const History& history, Batch batch, std::uint64_t seed, Run& run) {
  std::vector<Worker> workers = start_workers({batch[0]->subject});
  run.add_subject(workers[0].subject(), workers[0].identity());
  std::vector<Crew> crews(workers.begin(), workers.end());
  for (std::size_t position = 0; !batch.empty(); ++position) {
    check_cases(history, batch, position, crews, seed, run);
    std::erase_if(batch, [&](const Rerun* each) {
      return each->failed != false || position + 1 == each->finding->incident->files.size();
    });
  }
}

void time_again(const History& history, Batch batch, std::uint64_t seed, Run& run) {
  const std::vector<Subject> subjects{batch[0]->subject, *batch[0]->baseline};
  const BenchOptions options{.threads = batch[0]->finding->incident->threads, .seed = seed};
  const std::vector<Workload> workloads = read_all(batch, [&](const TrackedFinding& each) {
    validate(options);
    return workload_of(history, each);
  });
  if (workloads.empty()) return;
  const std::vector<Comparison> comparisons = comparisons_in(benchmark_into(run, workloads, subjects, options));
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const Comparison& each = comparisons[i];
    batch[i]->evidence = each.ratio ? fmt::format("{} against {}: {}, {}", each.subject.label, each.baseline.label,
                                                  interval_text(*each.ratio), verdict_text(each))
                                    : each.reason;
    if (each.verdict == Speed::slower && each.is_confirmed()) batch[i]->failed = true;
    if (each.ratio && each.ratio->high <= least_gap) batch[i]->failed = false;
  }
}

// Only a command's worker can tell, so it is asked once.
std::string library_of(const Subject& subject) {
  if (subject.entry->source != Source::command) return subject.entry->library.name;
  static std::map<std::string, std::string> libraries;
  if (!libraries.contains(subject.name)) libraries[subject.name] = Worker(subject).identity().library;
  return libraries[subject.name];
}

}  // namespace

bool stands_for(const Subject& subject, const Participant& participant) {
  const bool has_mode = subject.mode_is_written ? name_of(subject.mode) == participant.mode
                                                : subject.offers(parse_mode(participant.mode));
  return has_mode && (subject.name == participant.owner ||
                      library_of(subject) + suffix_of(subject.entry->device) == participant.owner);
}

Subject subject_for(const Participant& participant, const std::vector<Subject>& chosen) {
  const auto found = std::ranges::find_if(chosen, [&](const Subject& each) { return stands_for(each, participant); });
  // A record must not choose which file is run.
  if (found == chosen.end() && participant.is_kernel)
    throw InputError("{} is a kernel: give it to repro as --kernel, with the --on that found it", participant.owner);
  const std::string name = participant.owner.substr(0, participant.owner.find('+'));
  const bool is_known = std::ranges::count(known_subjects(), name, &Subject::name) > 0;
  const Subject subject =
      found != chosen.end() ? *found : find_subject(is_known ? participant.owner : participant.label);
  const Mode mode = parse_mode(participant.mode);
  return subject.mode == mode ? subject : subject.with_mode(mode);
}

Case case_of(const History& history, const TrackedFinding& finding, std::size_t position) {
  Case test = read_case(history.record / History::file_of(finding, position), finding.run->seed);
  test.checks = {finding.incident->check};
  return test;
}

Workload workload_of(const History& history, const TrackedFinding& finding) {
  const Incident& incident = *finding.incident;
  const std::filesystem::path file = history.record / History::file_of(finding);
  // A built-in workload needs no file, as long as it is the same.
  Workload workload =
      std::filesystem::exists(file) ? read_stored_workload(file) : builtin_workload(incident.topic, finding.run->seed);
  if (content_hash(workload.test) != incident.content)
    throw InputError("{} is missing or changed, so the workload is not the one that was measured", file.string());
  workload.test.name = incident.topic;
  return workload;
}

void rerun(const History& history, std::vector<Rerun>& reruns, std::uint64_t seed, Run& run) {
  std::map<std::tuple<std::string, std::string, int>, Batch> batches;
  for (Rerun& each : reruns) {
    if (each.subject.entry == nullptr) continue;
    batches[{each.baseline ? each.baseline->label : "", each.subject.label, each.finding->incident->threads}].push_back(
        &each);
  }
  for (const auto& [key, batch] : batches) (batch[0]->baseline ? time_again : check_again)(history, batch, seed, run);
}

}  // namespace assay
