#pragma once

#include <vector>

#include "fuzz/reach.h"
#include "fuzz/triage.h"
#include "judge/coverage.h"
#include "judge/tally.h"
#include "record/run.h"

namespace assay {

struct HuntOptions {
  // The search ends at whichever comes first. Zero for no limit.
  double seconds = 0;
  Index cases = 0;
  // Seconds for one request. Zero takes the worker's default.
  double timeout = 0;
  TriageOptions triage;
  // Until it has found something or tried this many cases, the search goes on past `seconds`, up to six times as long.
  Index least_cases = 0;
};

struct Hunt {
  Index cases = 0;
  // Of the search, without the confirming that follows it.
  double seconds = 0;
  // By subject.
  std::vector<Tally> tallies;
  std::vector<Reach> reaches;
  Coverage coverage;
  // The ops, or the traced function, on which some subject was put to the test.
  std::vector<std::string> topics;
  std::vector<Finding> findings;
};

// One form in this many is a composed program, where no op is named.
constexpr int usual_composed_period = 8;

// Those of inputs, and `expanded`.
std::vector<MemoryLayout> every_layout();
// Without the views that none of the workers can make.
std::vector<MemoryLayout> offered_layouts(std::vector<MemoryLayout> layouts, const std::vector<Worker>& workers);

// Those of the ops that take one of the dtypes, in every layout that is offered.
Target library_target(std::vector<const Op*> ops, const std::vector<Dtype>& dtypes, const std::vector<Check>& checks,
                      const std::vector<Worker>& workers);

// Puts the same drawn cases to each subject. The seed fixes the cases and their order, whatever the number of cores.
// `workers` has one for each subject, and the hunt starts more.
Hunt hunt(const Target& target, std::vector<Worker>& workers, const HuntOptions& options);

// Adds what the hunt covered to a run that has its subjects. The findings are the caller's to add.
void add_hunt(Run& run, const Hunt& found, const Target& target);

}  // namespace assay
