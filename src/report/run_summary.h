#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/json_fwd.h"
#include "bench/statistics.h"
#include "explain/explanation.h"
#include "judge/verdict.h"
#include "program/check.h"
#include "subject/device.h"

namespace assay {

// A subject of a run.
struct Participant {
  std::string label;
  // Whose findings its results are: its library's, unless it is a kernel, or is patched or edited.
  std::string owner;
  std::string mode;
  std::string version;
  std::string commit;
  Device device = Device::cpu;
  bool is_kernel = false;

  // The owner, with its mode unless that is eager.
  [[nodiscard]] std::string name() const;
};

// A case on which a subject failed.
struct FailedCase {
  // Within the run's folder.
  std::string file;
  // The `content_hash` of the case, and that of what its file holds. Older hunts stored neither.
  std::string content;
  std::string file_content;
  // From a hunt, its `inputs_text`.
  std::string inputs;
  // Those in which it failed.
  std::vector<std::string> nestings;
};

// One run's evidence for a finding.
struct Incident {
  std::string id;
  // Positions among the run's subjects. Only a gap has a baseline, which is the faster of the two.
  std::size_t subject = 0;
  std::optional<std::size_t> baseline;
  // The op, or the workload.
  std::string topic;
  std::string evidence;
  // Of a wrong result. The nesting is that of its evidence.
  Check check = Check::value;
  std::string nesting;
  // Whether LAPACK's ratios graded it, in place of the reference.
  bool is_by_ratios = false;
  Grade grade = Grade::wrong;
  std::string dtype;
  std::string trigger;
  std::vector<FailedCase> cases;
  // Of a gap.
  std::string content;
  int threads = 1;
  Interval ratio;
};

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

// The worst grade of one op of the table, in one check.
struct GradedOp {
  std::uint16_t op = 0;
  std::uint16_t subject = 0;
  Check check = Check::value;
  Grade grade = Grade::unsupported;
};

// What findings and the dashboard need of a run, in a small part of its memory.
struct RunSummary {
  // Of its folder.
  std::string name;
  std::string started;
  std::uint64_t seed = 0;
  std::string machine;
  std::string cpu;
  std::vector<Participant> subjects;
  std::vector<Incident> incidents;
  std::vector<TimedEntry> timings;
  std::vector<GradedOp> grades;
  std::vector<Explanation> explanations;
  // Sorted keys of what it put to the test and decided. The lowest bit is set for a failure.
  std::vector<std::uint64_t> outcomes;

  // Whether the subject at that position fails the incident of a subject of that name. Nothing where it was not tried,
  // or where some of its cases were not decided.
  [[nodiscard]] std::optional<bool> fails(const Incident& incident, std::size_t subject) const;
};

// Throws an InputError where the run is not what assay writes.
RunSummary summary_of(const Json& run, std::string name);

// The id of the finding that a gap between the two would be.
std::string gap_id(const Participant& slower, const Participant& faster, const std::string& workload, int threads);

}  // namespace assay
