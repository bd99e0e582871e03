#include "fault/overview.h"

#include <array>
#include <ranges>

namespace assay {

namespace {

CellState state_by_grade(const GradedOp& graded) {
  if (graded.failed > 0) return CellState::failing;
  if (is_decided(graded.grade)) return graded.grade == Grade::ok ? CellState::ok : CellState::imprecise;
  return graded.grade == Grade::unsupported ? CellState::unsupported : CellState::undecided;
}

CellState state_by_finding(const TrackedFinding& finding, const Fault& fault) {
  if (finding.state == FindingState::fixed) return CellState::fixed;
  if (finding.state == FindingState::waived || fault.severity == Severity::documented) return CellState::waived;
  return fault.severity == Severity::undecided ? CellState::undecided : CellState::failing;
}

// A finding knows what became of a failure. That of a hunt may lie where the built-in cases all pass.
void mark_finding(const TrackedFinding& finding, const Fault& fault, std::map<CellPlace, OpCell>& cells) {
  const Occurrence& occurrence = *finding.latest;
  const CellState state = state_by_finding(finding, fault);
  const auto mark = [&](OpCell& cell) {
    const bool is_unexplained = cell.state == CellState::failing && cell.fault == nullptr;
    if (is_unexplained || state > cell.state) cell = {state, cell.passed, cell.failed, &fault};
  };
  bool is_shown = false;
  for (auto& [place, cell] : cells) {
    if (!occurrence.dtype.empty() || place.check != occurrence.check || cell.failed == 0) continue;
    mark(cell);
    is_shown = true;
  }
  const std::optional<Dtype> dtype =
      occurrence.dtype.empty() ? std::nullopt : std::optional(parse_dtype(occurrence.dtype));
  if (!is_shown && state >= CellState::waived) mark(cells[{occurrence.check, occurrence.nesting, dtype}]);
}

// Experiments follow the run that they are about, and belong to it.
bool is_own_run(const RunSummary& run, const std::string& library) {
  return run.diagnoses.empty() && (!run.outcomes.empty() || !run.occurrences.empty() || !run.timings.empty()) &&
         std::ranges::any_of(run.subjects, [&](const RunSubject& each) { return each.owner() == library; });
}

// The run from which on the finding has been as it is now.
const RunSummary* last_change_of(const TrackedFinding& finding) {
  const bool is_failing = finding.history.back().failed;
  const auto other = std::ranges::find(finding.history | std::views::reverse, !is_failing, &HistoryEntry::failed);
  return std::prev(other)->run;
}

}  // namespace

std::string_view name_of(CellState state) {
  constexpr auto names = std::to_array<std::string_view>(
      {"unchecked", "unsupported", "undecided", "ok", "fixed", "imprecise", "waived", "failing"});
  return names.at(static_cast<std::size_t>(state));
}

CellState SubjectGrades::state_of(const Op& op, std::optional<Check> check) const {
  CellState state = CellState::unchecked;
  if (!ops.contains(&op)) return state;
  for (const auto& [place, cell] : ops.at(&op)) {
    if (!check || place.check == check) state = std::max(state, cell.state);
  }
  return state;
}

std::map<std::string, SubjectGrades> latest_grades(const History& history, const std::vector<Fault>& faults) {
  std::map<std::string, SubjectGrades> subjects;
  const auto for_each_grade = [&](auto visit) {
    for (const RunSummary& run : history.runs) {
      for (const GradedOp& each : run.grades)
        visit(subjects[run.subjects[each.subject].name()], HistoryEntry{&run, &run.subjects[each.subject]}, each);
    }
  };
  for_each_grade([](SubjectGrades& own, const HistoryEntry& entry, const GradedOp&) {
    if (own.latest.run == nullptr || comes_before(own.latest, entry)) own.latest = entry;
  });
  for_each_grade([](SubjectGrades& own, const HistoryEntry& entry, const GradedOp& each) {
    if (entry.subject->version == own.latest.subject->version && entry.subject->commit == own.latest.subject->commit)
      own.ops[&op_table()[each.op]][{each.query.check, each.query.nesting, each.dtype}] = {state_by_grade(each),
                                                                                           each.passed, each.failed};
  });
  for (const Fault& fault : faults) {
    for (const TrackedFinding* each : fault.findings) {
      const Op* op = each->is_gap() ? nullptr : find_op(each->latest->topic);
      if (op == nullptr) continue;
      SubjectGrades& own = subjects[each->subject().name()];
      if (own.latest.run == nullptr) own.latest = {each->run, &each->subject()};
      mark_finding(*each, fault, own.ops[op]);
    }
  }
  return subjects;
}

Changes changes_of(const std::string& library, const History& history, const std::vector<Fault>& faults) {
  constexpr std::size_t day_digits = 10;
  Changes changes{.is_first_run = true};
  for (const RunSummary& run : history.runs | std::views::reverse) {
    if (!is_own_run(run, library)) continue;
    const RunSummary* later = changes.since;
    changes.is_first_run = later == nullptr || (later->is_of_campaign && run.is_of_campaign &&
                                                run.started.starts_with(later->started.substr(0, day_digits)));
    if (!changes.is_first_run) break;
    changes.since = &run;
  }
  const auto has_changed = [&](const TrackedFinding* each) { return last_change_of(*each) >= changes.since; };
  for (const Fault& fault : faults) {
    if (changes.since == nullptr || fault.lead().subject().owner() != library) continue;
    const auto has_changed_to_it = [&](const TrackedFinding* each) {
      return each->state == fault.state && has_changed(each);
    };
    if (fault.state == FindingState::open && fault.severity < Severity::undecided &&
        std::ranges::all_of(fault.findings, has_changed))
      changes.opened.push_back(&fault);
    if (fault.state == FindingState::fixed && std::ranges::any_of(fault.findings, has_changed_to_it))
      changes.fixed.push_back(&fault);
    if (fault.state == FindingState::regressed && std::ranges::any_of(fault.findings, has_changed_to_it))
      changes.regressed.push_back(&fault);
  }
  return changes;
}

Timelines timelines_of(const History& history) {
  Timelines timelines;
  for (const RunSummary& run : history.runs) {
    for (const TimedEntry& each : run.timings) {
      const Pairing pairing{run.subjects[each.subject].name(), run.subjects[each.baseline].name(), each.threads,
                            run.machine};
      timelines[each.workload][pairing].emplace_back(&run, &each);
    }
  }
  return timelines;
}

}  // namespace assay
