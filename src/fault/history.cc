#include "fault/history.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/error.h"
#include "base/json.h"
#include "base/progress.h"
#include "program/program_json.h"
#include "record/run.h"
#include "record/waivers.h"
#include "subject/releases.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

constexpr std::array<std::string_view, 4> state_names{"open", "regressed", "fixed", "waived"};

using Occurrences = std::vector<std::pair<HistoryEntry, const Occurrence*>>;

// A gap is a fact about one machine, so it stays open until each machine that showed it has shown it gone.
FindingState state_of(const TrackedFinding& finding) {
  struct Course {
    bool has_passed = false;
    bool is_failing = false;
  };
  std::map<std::string, Course> courses;
  for (const HistoryEntry& each : finding.history) {
    Course& course = courses[finding.is_gap() ? each.run->machine : ""];
    course = {course.has_passed || !each.failed, each.failed};
  }
  FindingState state = FindingState::fixed;
  for (const auto& [machine, course] : courses) {
    if (course.is_failing && course.has_passed) return FindingState::regressed;
    if (course.is_failing) state = FindingState::open;
  }
  return state;
}

// `candidates` are all the runs of the finding's subject, in order. One in which it did not occur joins its history
// if it decided the cases of the last occurrence before it.
TrackedFinding track(Occurrences& occurrences, const std::vector<HistoryEntry>& candidates) {
  std::ranges::stable_sort(occurrences, comes_before, &Occurrences::value_type::first);
  TrackedFinding finding{occurrences[0].first.run, occurrences[0].second};
  auto next = occurrences.begin();
  for (HistoryEntry each : candidates) {
    std::optional<bool> failed;
    for (; next != occurrences.end() && next->first.subject == each.subject; ++next) {
      finding.run = each.run;
      finding.latest = next->second;
      failed = true;
    }
    if (!failed) failed = each.run->fails(*finding.latest, each.subject - each.run->subjects.data());
    each.failed = failed.value_or(false);
    if (failed) finding.history.push_back(each);
  }
  finding.state = state_of(finding);
  return finding;
}

// An explanation is of a workload's calls, or of the limit that was overrun on it. A ladder takes that of any rung.
bool explains(const RunSummary& run, const Explanation& explanation, const TrackedFinding& finding) {
  const Gap& gap = finding.latest->gap;
  const auto name_on = [&](std::size_t side) {
    const auto found = std::ranges::find(run.subjects, explanation.subjects.at(side), &RunSubject::label);
    return found == run.subjects.end() ? "" : found->name();
  };
  return gap.threads == explanation.threads &&
         std::ranges::count(gap.entries, explanation.workload, &Gap::Entry::workload) > 0 &&
         gap.cost == explanation.cost() && is_gap(speed_of(explanation.ratio())) &&
         name_on(explanation.slower_side()) == finding.subject().name() &&
         name_on(1 - explanation.slower_side()) == finding.baseline().name();
}

void attach_explanations(const std::vector<RunSummary>& runs, std::vector<TrackedFinding>& findings) {
  for (const RunSummary& run : runs) {
    for (const Explanation& each : run.explanations) {
      for (TrackedFinding& finding : findings) {
        if (finding.is_gap() && explains(run, each, finding)) finding.explanation = &each;
      }
    }
  }
}

Note read_fault_note(const fs::path& record, const std::string& id) {
  Note note = read_note(record, id);
  if (note.is_apart) throw InputError("{}: 'apart' goes in the note of a finding", note_file(record, id).string());
  return note;
}

// Commands take the start of an id, so it is easy to name a note in that way.
std::vector<std::string> misnamed_notes(const fs::path& record, const std::vector<TrackedFinding>& findings) {
  std::vector<std::string> problems;
  std::error_code absent;
  for (const fs::path& file : fs::directory_iterator(note_file(record, "").parent_path(), absent)) {
    const std::string stem = file.stem();
    if (file.extension() != ".toml" || findings.empty() || stem.size() >= findings[0].id().size()) continue;
    const auto begins = [&](const TrackedFinding& each) {
      return each.id().starts_with(stem) || fault_id(each.id()).starts_with(stem);
    };
    if (std::ranges::any_of(findings, begins)) problems.push_back(file.string() + ": its name must be a whole id");
  }
  return problems;
}

Waivers::Facts facts_of(const TrackedFinding& finding) {
  const Occurrence& occurrence = *finding.latest;
  if (finding.is_gap()) return {{"subject", finding.subject().name()}, {"workload", occurrence.topic}};
  return {{"subject", finding.subject().name()},
          {"op", occurrence.topic},
          {"check", std::string(name_of(occurrence.check))},
          {"grade", std::string(name_of(occurrence.grade))},
          {"dtype", occurrence.dtype},
          {"trigger", occurrence.trigger}};
}

}  // namespace

std::string_view name_of(FindingState state) { return state_names.at(static_cast<int>(state)); }

FindingState parse_finding_state(std::string_view name) { return parse_enum<FindingState>("state", name, state_names); }

bool comes_before(const HistoryEntry& a, const HistoryEntry& b) {
  if (const int order = compare_versions(a.subject->version, b.subject->version); order != 0) return order < 0;
  // Runs lie in order in one list, and so do the subjects of each.
  return std::pair(a.run, a.subject) < std::pair(b.run, b.subject);
}

std::vector<TrackedFinding> track_findings(const std::vector<RunSummary>& runs) {
  std::map<std::string, Occurrences> occurrences;
  std::map<std::string, std::vector<HistoryEntry>> by_subject;
  for (const RunSummary& run : runs) {
    for (const RunSubject& subject : run.subjects) by_subject[subject.name()].push_back({&run, &subject});
    for (const Occurrence& each : run.occurrences)
      occurrences[each.id].emplace_back(HistoryEntry{&run, &run.subjects[each.subject]}, &each);
  }
  for (auto& [name, entries] : by_subject) std::ranges::sort(entries, comes_before);
  std::vector<TrackedFinding> findings;
  findings.reserve(occurrences.size());
  for (auto& [id, own] : occurrences) findings.push_back(track(own, by_subject[own[0].first.subject->name()]));
  attach_explanations(runs, findings);
  return findings;
}

History::History(const fs::path& folder) : record(folder) {
  const auto attempt = [](std::string& problem, const auto& work) {
    try {
      work();
    } catch (const InputError& error) {
      problem = error.what();
    }
  };
  const std::vector<fs::path> folders = run_folders(record);
  runs.resize(folders.size());
  problems.resize(folders.size());
  tbb::parallel_for(std::size_t{0}, folders.size(), [&](std::size_t i) {
    attempt(problems[i], [&] {
      const RunData run = read_run(folders[i]);
      runs[i] = within(folders[i].string(), [&] { return summary_of(run, folders[i].filename()); });
    });
  });
  std::erase_if(runs, [](const RunSummary& run) { return run.name.empty(); });
  findings = track_findings(runs);

  Waivers waivers;
  attempt(problems.emplace_back(), [&] { waivers = Waivers::of_record(record); });
  for (TrackedFinding& finding : findings) {
    attempt(problems.emplace_back(), [&] { finding.note = read_note(record, finding.id()); });
    attempt(problems.emplace_back(), [&] { finding.fault_note = read_fault_note(record, fault_id(finding.id())); });
    if (finding.note.waived.empty()) finding.note.waived = waivers.reason_for(facts_of(finding));
    if (finding.is_open() && !finding.note.waived.empty()) finding.state = FindingState::waived;
  }
  std::ranges::move(misnamed_notes(record, findings), std::back_inserter(problems));
  std::ranges::stable_sort(findings, {}, [](const TrackedFinding& each) {
    return std::tuple(each.is_gap(), -each.latest->gap.ratio.estimate, each.subject().name(), each.latest->topic,
                      each.latest->check);
  });
  std::erase(problems, "");
  for (const std::string& problem : problems) tell("assay: {}. It is left alone, and left out.\n", problem);
}

const TrackedFinding& History::find(const std::string& id) const {
  const auto matches = [&](const TrackedFinding& each) { return each.id().starts_with(id); };
  const auto count = std::ranges::count_if(findings, matches);
  if (count > 1) throw InputError("{} findings start with '{}'", count, id);
  if (count == 0) throw InputError("{} has no finding '{}'; 'assay findings' lists them", record.string(), id);
  return *std::ranges::find_if(findings, matches);
}

fs::path History::file_of(const TrackedFinding& finding, std::size_t position) {
  if (finding.is_gap()) return program_file(finding.latest->gap.entry().content);
  return fs::path("runs") / finding.run->name / finding.latest->cases.at(position).file;
}

std::vector<TensorType> History::inputs_of(const TrackedFinding& finding) const {
  std::vector<TensorType> types;
  try {
    const Json file = read_json(record / file_of(finding));
    for (const Json& input : member(finding.is_gap() ? member(file, "case") : file, "inputs"))
      types.push_back(read_type(input));
  } catch (const InputError&) {
    return {};
  }
  return types;
}

}  // namespace assay
