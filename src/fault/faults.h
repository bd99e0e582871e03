#pragma once

#include <string>
#include <vector>

#include "fault/history.h"

namespace assay {

// From the most harmful down.
enum class Severity : std::uint8_t {
  silent,     // A wrong number on ordinary inputs
  loud,       // NaN, an infinity or a crash there
  special,    // At special points, such as singular matrices
  extreme,    // At extreme magnitudes, or only from the third derivative on
  slow,       // A gap
  undecided,  // Its cases are now imprecise, or the judge cannot decide them
  documented  // The library documents it, or a note or a waiver gives a reason
};

std::string_view name_of(Severity severity);

struct StoredDiagnosis {
  const RunSummary* run = nullptr;
  const Diagnosis* diagnosis = nullptr;
};

// The findings that have one cause. All of it points into the History.
struct Fault {
  std::string id;
  // The first is the largest gap, or a wrong result of the first diagnosis.
  std::vector<const TrackedFinding*> findings;
  // The most harmful first. Empty for gaps, and before any experiments.
  std::vector<StoredDiagnosis> diagnoses;
  // For a gap, that of its largest explained finding, or null.
  const Explanation* explanation = nullptr;
  Severity severity = Severity::silent;
  FindingState state = FindingState::open;
  Note note;

  [[nodiscard]] const TrackedFinding& lead() const { return *findings.at(0); }
  // Null unless experiments found a condition.
  [[nodiscard]] const Diagnosis* leading_diagnosis() const;
  [[nodiscard]] bool is_gap() const { return lead().is_gap(); }
  // A wrong result belongs to a library in all its modes, and a gap to one mode.
  [[nodiscard]] std::string subject() const { return is_gap() ? lead().subject().name() : lead().subject().owner(); }
};

// The record's faults, worst first. It runs nothing: findings that have no diagnosis are grouped by their op. A note
// that cannot be followed is left out, and added to `problems`.
std::vector<Fault> faults_of(const History& history, std::vector<std::string>* problems = nullptr);

// The latest diagnosis of each finding that has one, by the finding's id.
std::map<std::string, StoredDiagnosis> diagnoses_of(const History& history);

// The case that its experiments began with. Throws an InputError where the file is missing or was changed.
Case diagnosed_case(const History& history, const StoredDiagnosis& stored);

// What an id names. `finding` is null if it is a fault's, and `fault` for a gap that counts against no library.
struct Named {
  const Fault* fault = nullptr;
  const TrackedFinding* finding = nullptr;

  [[nodiscard]] const TrackedFinding& lead() const { return finding != nullptr ? *finding : fault->lead(); }
};
// The start of an id is enough. Throws an InputError unless exactly one matches.
Named find_named(const History& history, const std::vector<Fault>& faults, const std::string& id);

// The function of the slower side that holds much of the gap. Empty where no profile shows one.
std::string hot_function(const Explanation& explanation);
// The part of a workload's name before its first slash.
std::string suite_of(const TrackedFinding& gap);

}  // namespace assay
