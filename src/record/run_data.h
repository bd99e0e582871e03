#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bench/measurement.h"
#include "exam/coverage.h"
#include "exam/tally.h"
#include "explain/explanation.h"
#include "fuzz/finding.h"
#include "fuzz/kernel_target.h"
#include "fuzz/reach.h"
#include "host/machine.h"
#include "record/diagnosis.h"
#include "study/study.h"

namespace assay {

// A subject as its worker described it in one run. Paths in this header are within the run's folder, and a text that
// does not apply is empty.
struct RunSubject : Identity {
  std::string label;
  std::string mode;
  bool is_kernel = false;

  // The name under which its findings are filed: its library and device, or its own for a kernel or a changed library.
  [[nodiscard]] std::string owner() const;
  // The owner, with the mode unless that is eager.
  [[nodiscard]] std::string name() const { return mode == "eager" ? owner() : owner() + ":" + mode; }
};

struct CheckedCase {
  std::string name;
  // What reports group it by, such as its op.
  std::string topic;
  // The `content_hash` of the case.
  std::string content;
  // For a degenerate spectrum, the distance between its closest values.
  std::optional<double> gap;
  std::optional<Dtype> dtype;
  // Where the case is kept, and the `content_hash` of what that file holds.
  std::string file;
  std::string file_content;
  // The id of the finding, if this is one of its cases run again.
  std::string finding;
  std::vector<CheckResult> results;
};

// A finding of a search. Its `test` and `reproducer` are empty, since files hold them.
struct StoredFinding : Finding {
  std::string case_file;
  std::string reproducer_file;
  // The `inputs_text` and the `content_hash` of the case. Older runs have neither.
  std::string inputs;
  std::string content;
};

// How one of LAPACK's routines fared on a subject.
struct RoutineCounts {
  std::string subject;
  std::string op;
  Dtype dtype = Dtype::float64;
  Index calls = 0;
  Index failed = 0;
  double largest_passing_ratio = 0;
};

// How far a search went. The passing cases themselves are not kept.
struct SearchExtent {
  Index cases = 0;
  double seconds = 0;
  std::vector<std::string> ops;
  // These two follow the order of the run's subjects.
  std::vector<Tally> counts;
  std::vector<ReachSummary> reach;
  std::optional<std::vector<RoutineCounts>> ratios;
};

// One patch of a subject, against one finding that it claims to fix.
struct LedgerEntry {
  std::string subject;
  std::string patch;
  std::string finding;
  // Whether the finding was shown without the patch, and gone with it. For a gap: whether the patch made it faster.
  bool holds = false;
  std::string evidence;
};

// One thing that the gate looked at.
struct GateItem {
  // From best to worst. `skipped` leaves nothing to compare, and `known` fails on the base too.
  enum Outcome : std::uint8_t { passed, skipped, known, waived, unverified, blocked };

  std::string stage;
  std::string name;
  Outcome outcome = passed;
  std::string detail;
  // The case that shows a failure.
  std::string file;
};

std::string_view name_of(GateItem::Outcome outcome);

struct GateResult {
  std::string base;
  std::string head;
  // The items of a stage are neighbours.
  std::vector<GateItem> items;
  std::vector<Coverage::Row> coverage;

  [[nodiscard]] Index count(GateItem::Outcome outcome) const {
    return std::ranges::count(items, outcome, &GateItem::outcome);
  }
  [[nodiscard]] bool passed() const { return count(GateItem::blocked) + count(GateItem::unverified) == 0; }
};

// The part of a campaign that a run was.
struct CampaignShard {
  std::string name;
  std::string key;
  std::string operator_name;
  std::string anomaly;
};

// Who made a patch that `mend` accepted, and who read it. The run's gate holds the proof.
struct Authorship {
  struct Party {
    std::string name;
    std::string vendor;
  };

  // The id of the fault, or the names of a plan and its phase.
  std::string task;
  // The `content_hash` of the diff.
  std::string patch;
  Party writer;
  std::optional<Party> reviewer;
  std::string isolation;
};

// One version that a bisection tried.
struct BisectionStep {
  std::string version;
  // Absent where it was skipped.
  std::optional<bool> is_bad;
  std::string evidence;
};

struct AssayBuild {
  std::string version;
  std::string reference_build;
};

// Everything that one command measured, with its provenance. It holds no finding's id or state, which are derived.
struct RunData {
  // In UTC, as in 2026-12-26T08:20:09Z.
  std::string started;
  std::vector<std::string> command;
  std::uint64_t seed = 0;
  AssayBuild assay;
  Machine machine;
  std::vector<RunSubject> subjects;
  std::vector<CheckedCase> cases;
  std::vector<Measurement> measurements;
  // Whether a database's stored answers graded the cases, in place of assay's reference.
  bool as_stored = false;
  // The commit of the git repository that the cases came from.
  std::string source_commit;
  std::optional<SearchExtent> search;
  std::vector<StoredFinding> findings;
  // What a hunted kernel was said to compute.
  std::optional<KernelClaim> claim;
  std::vector<Diagnosis> diagnoses;
  std::vector<BisectionStep> bisection;
  std::vector<Explanation> explanations;
  std::vector<StudySeries> study;
  std::optional<std::vector<LedgerEntry>> ledger;
  std::optional<GateResult> gate;
  std::optional<CampaignShard> campaign;
  std::optional<Authorship> authorship;
  std::vector<Coverage::Row> coverage;

  // The position in `subjects` of that label. Throws an InputError if it has none.
  [[nodiscard]] std::size_t position_of(const std::string& label) const;
};

// The JSON that run.json has for a RunData, or for one of the parts that run_data.cc lists at its end.
template <class Part>
Json stored_json(const Part& part);

// The inverse, for a RunData or a GateResult. Throws an InputError that names the place, or a newer format.
template <class Part>
Part read_stored(const Json& json);

}  // namespace assay
