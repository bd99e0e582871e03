#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bench/gap.h"
#include "record/run_data.h"

namespace assay {

// A case on which a subject failed.
struct FailedCase {
  // Within the run's folder.
  std::string file;
  // The `content_hash` of the case, and that of what its file holds. Older hunts stored neither.
  std::string content;
  std::string file_content;
  // From a hunt, its `inputs_text`.
  std::string inputs;
  // The nestings in which it failed.
  std::vector<std::string> nestings;
};

// What one run showed of a finding: a wrong result on some cases, or a confirmed gap.
struct Occurrence {
  std::string id;
  // Positions among the run's subjects. Only a gap has a baseline, which is the faster of the two.
  std::size_t subject = 0;
  std::optional<std::size_t> baseline;
  // The op, the workload or the ladder.
  std::string topic;
  std::string evidence;
  // From here to `cases`, these describe a wrong result. The nesting is that of its evidence.
  Check check = Check::value;
  std::string nesting;
  // Whether LAPACK's ratios graded it, in place of the reference.
  bool is_by_ratios = false;
  Grade grade = Grade::wrong;
  // The digits that agree in its evidence.
  double digits = 0;
  std::string dtype;
  std::string trigger;
  std::vector<FailedCase> cases;
  // Set where it has a baseline.
  Gap gap;
};

// One comparison of two different libraries, which are given by their positions among the run's subjects.
struct TimedEntry {
  std::string workload;
  std::string regime;
  int threads = 1;
  std::size_t subject = 0;
  std::size_t baseline = 0;
  Speed verdict = Speed::invalid;
  Interval ratio;
  // Why it is invalid.
  std::string reason;
};

// The results of one op of the table in one query and dtype. Older runs do not say which dtype.
struct GradedOp {
  std::uint16_t op = 0;
  std::uint16_t subject = 0;
  Query query;
  std::optional<Dtype> dtype;
  // Of those that did not fail: the worst that is decided, or else why none is.
  Grade grade = Grade::unsupported;
  int passed = 0;
  int failed = 0;
};

// The verified times of two libraries or more on one workload, side by side.
struct Race {
  struct Lap {
    std::size_t subject = 0;
    std::string mode;
    double seconds = 0;
    double prepare_seconds = 0;
    // The other modes that were tried, and gave no time.
    std::vector<std::string> untimed_modes;
  };

  std::string workload;
  std::string regime;
  int threads = 1;
  // Whether each ran in the fastest of its modes.
  bool is_of_best = true;
  // The positions of all who entered, and the times of those who have one, fastest first.
  std::vector<std::size_t> entrants;
  std::vector<Lap> laps;
};

// What findings and the dashboard need of a run, in a small part of its memory.
struct RunSummary {
  // The name of the run's folder.
  std::string name;
  std::string started;
  std::uint64_t seed = 0;
  std::string machine;
  std::string cpu;
  std::vector<RunSubject> subjects;
  std::vector<Occurrence> occurrences;
  std::vector<TimedEntry> timings;
  std::vector<Race> races;
  bool is_steady = true;
  bool is_of_campaign = false;
  std::vector<GradedOp> grades;
  std::vector<Explanation> explanations;
  std::vector<Diagnosis> diagnoses;
  std::optional<KernelClaim> claim;
  // A hash for each thing that the run decided, sorted. Its lowest bit is set for a failure.
  std::vector<std::uint64_t> outcomes;

  // Whether the subject at that position failed on the cases or the workload of `occurrence`, which may be from another
  // run. Nothing where they were not tried, or where some of them were not decided.
  [[nodiscard]] std::optional<bool> fails(const Occurrence& occurrence, std::size_t subject) const;
};

// A run of the gate or of a bisection has no occurrences and no outcomes. Throws an InputError where the run
// contradicts itself.
RunSummary summary_of(const RunData& run, std::string name);

// Whether the verdict shows that a failure is gone. An answer without elements can be no more right than that.
bool is_right(const Verdict& verdict);

// The id of a fault whose oldest finding has this one.
std::string fault_id(const std::string& finding);

}  // namespace assay
