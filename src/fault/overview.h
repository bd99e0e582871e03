#pragma once

#include <map>
#include <string>
#include <vector>

#include "fault/faults.h"

namespace assay {

// What a whole record says about each op and workload. All of it points into the History.

// What is known of an op in one query and dtype, or in several. Of two, the later is the one to show.
enum class CellState : std::uint8_t { unchecked, unsupported, undecided, ok, fixed, imprecise, waived, failing };

std::string_view name_of(CellState state);

struct OpCell {
  CellState state = CellState::unchecked;
  // The results of the last run that had it.
  int passed = 0;
  int failed = 0;
  // Null unless it is fixed, waived or failing.
  const Fault* fault = nullptr;
};

struct CellPlace {
  Check check = Check::value;
  std::string nesting;
  std::optional<Dtype> dtype;

  auto operator<=>(const CellPlace&) const = default;
};

// One subject at the latest of its versions that was checked.
struct SubjectGrades {
  HistoryEntry latest;
  std::map<const Op*, std::map<CellPlace, OpCell>> ops;

  // The state to show for all of an op's cells, or for those of one check.
  [[nodiscard]] CellState state_of(const Op& op, std::optional<Check> check = {}) const;
};

// The grades of each subject, by its name.
std::map<std::string, SubjectGrades> latest_grades(const History& history, const std::vector<Fault>& faults);

// What a library's last run changed. All shards of one day's campaign count as one run.
struct Changes {
  // Null where the library was never run.
  const RunSummary* since = nullptr;
  bool is_first_run = false;
  std::vector<const Fault*> opened;
  std::vector<const Fault*> fixed;
  std::vector<const Fault*> regressed;
};

Changes changes_of(const std::string& library, const History& history, const std::vector<Fault>& faults);

// Time ratios can be compared with each other only if they agree in all of this.
struct Pairing {
  std::string subject;
  std::string baseline;
  int threads = 1;
  std::string machine;

  auto operator<=>(const Pairing&) const = default;
};

// By workload and pairing, oldest first.
using Timeline = std::vector<std::pair<const RunSummary*, const TimedEntry*>>;
using Timelines = std::map<std::string, std::map<Pairing, Timeline>>;
Timelines timelines_of(const History& history);

}  // namespace assay
