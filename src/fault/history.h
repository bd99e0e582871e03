#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "fault/run_summary.h"
#include "record/note.h"

namespace assay {

enum class FindingState : std::uint8_t { open, regressed, fixed, waived };

std::string_view name_of(FindingState state);
FindingState parse_finding_state(std::string_view name);

// A run that put a finding to the test.
struct HistoryEntry {
  const RunSummary* run = nullptr;
  const RunSubject* subject = nullptr;
  bool failed = false;
};

// A wrong result or a gap, through all the runs of a record.
struct TrackedFinding {
  // The last run of its history in which it occurred, and what that run showed.
  const RunSummary* run = nullptr;
  const Occurrence* latest = nullptr;
  // By the library's version, and then by time.
  std::vector<HistoryEntry> history;
  FindingState state = FindingState::open;
  Note note;
  // The note on the fault whose oldest finding this is, or was.
  Note fault_note;
  // The latest explanation of this gap, or null.
  const Explanation* explanation = nullptr;

  [[nodiscard]] const std::string& id() const { return latest->id; }
  [[nodiscard]] bool is_gap() const { return latest->baseline.has_value(); }
  [[nodiscard]] bool is_open() const { return state == FindingState::open || state == FindingState::regressed; }
  [[nodiscard]] const RunSubject& subject() const { return run->subjects[latest->subject]; }
  [[nodiscard]] const RunSubject& baseline() const { return run->subjects[*latest->baseline]; }
};

// Each finding of the runs, which come oldest first, sorted by id. The findings point into `runs`, and none is waived.
std::vector<TrackedFinding> track_findings(const std::vector<RunSummary>& runs);

// All that can be derived from a record. Findings point into `runs`, so it cannot be copied.
class History {
 public:
  // Names on standard error each file that it cannot read, and leaves it out.
  explicit History(const std::filesystem::path& folder);
  History(const History&) = delete;
  History& operator=(const History&) = delete;

  // The finding with that id, or with an id that starts so. Throws an InputError unless exactly one matches.
  [[nodiscard]] const TrackedFinding& find(const std::string& id) const;
  // The file of one of the finding's cases, or of its workload's program, relative to the record.
  [[nodiscard]] static std::filesystem::path file_of(const TrackedFinding& finding, std::size_t position = 0);
  // The types of that file's inputs. Empty where the record lacks the file, or it is damaged.
  [[nodiscard]] std::vector<TensorType> inputs_of(const TrackedFinding& finding) const;

  std::filesystem::path record;
  std::vector<RunSummary> runs;
  // Wrong results by subject and op, then gaps from the largest down.
  std::vector<TrackedFinding> findings;
  // What was left out, and why.
  std::vector<std::string> problems;
};

// Whether `a` is of an earlier version of its library than `b`, or else of an earlier run.
bool comes_before(const HistoryEntry& a, const HistoryEntry& b);

}  // namespace assay
