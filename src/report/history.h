#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "record/note.h"
#include "report/run_summary.h"

namespace assay {

enum class FindingState : std::uint8_t { open, regressed, fixed, waived };

std::string_view name_of(FindingState state);
FindingState parse_finding_state(std::string_view name);

// A run that put a finding to the test.
struct Occasion {
  const RunSummary* run = nullptr;
  const Participant* subject = nullptr;
  bool failed = false;
};

// A wrong result or a gap, through all the runs of a record.
struct TrackedFinding {
  // Its latest evidence.
  const RunSummary* run = nullptr;
  const Incident* incident = nullptr;
  // By the library's version, and then by time.
  std::vector<Occasion> occasions;
  // What the runs say, and the same unless it is waived.
  FindingState measured = FindingState::open;
  FindingState state = FindingState::open;
  Note note;
  // The latest that was made of this gap, and its run.
  const Explanation* explanation = nullptr;
  const RunSummary* explaining_run = nullptr;

  [[nodiscard]] const std::string& id() const { return incident->id; }
  [[nodiscard]] bool is_gap() const { return incident->baseline.has_value(); }
  [[nodiscard]] bool is_open() const { return state == FindingState::open || state == FindingState::regressed; }
  [[nodiscard]] const Participant& subject() const { return run->subjects[incident->subject]; }
  [[nodiscard]] const Participant& baseline() const { return run->subjects[*incident->baseline]; }
};

// All that can be derived from a record. Findings point into `runs`, so it cannot be copied.
class History {
 public:
  // Names on standard error each file that it cannot read, and leaves it out.
  explicit History(const std::filesystem::path& folder);
  History(const History&) = delete;
  History& operator=(const History&) = delete;

  // By its id, or the start of that. Throws an InputError unless exactly one matches.
  [[nodiscard]] const TrackedFinding& find(const std::string& id) const;
  // One of its cases, or its workload's program, relative to the record.
  [[nodiscard]] static std::filesystem::path file_of(const TrackedFinding& finding, std::size_t position = 0);

  std::filesystem::path record;
  std::vector<RunSummary> runs;
  // Wrong results by subject and op, then gaps from the largest down.
  std::vector<TrackedFinding> findings;
  // What was left out, and why.
  std::vector<std::string> problems;
};

// Whether `a` is of an earlier version of its library than `b`, or else of an earlier run.
bool comes_before(const Occasion& a, const Occasion& b);

}  // namespace assay
