#pragma once

#include <vector>

#include "fuzz/triage.h"
#include "judge/tally.h"

namespace assay {

struct HuntOptions {
  // The search ends at whichever comes first. Zero for no limit.
  double seconds = 0;
  Index cases = 0;
  // Seconds for one request. Zero takes the worker's default.
  double timeout = 0;
  TriageOptions triage;
};

struct Hunt {
  Index cases = 0;
  // Of the search, without the confirming that follows it.
  double seconds = 0;
  // By subject.
  std::vector<Tally> tallies;
  // The ops, or the traced function, on which some subject was put to the test.
  std::vector<std::string> topics;
  std::vector<Finding> findings;
};

// One form in this many is a composed program, where no op is named.
constexpr int usual_composed_period = 8;

// Without the views that none of the workers can make.
std::vector<MemoryLayout> offered_layouts(std::vector<MemoryLayout> layouts, const std::vector<Worker>& workers);

// Those of the ops that take one of the dtypes, in every layout that is offered.
Target library_target(std::vector<const Op*> ops, const std::vector<Dtype>& dtypes, const std::vector<Check>& checks,
                      const std::vector<Worker>& workers);

// Puts the same drawn cases to each subject. The seed fixes the cases and their order, whatever the number of cores.
// `workers` has one for each subject, and the hunt starts more.
Hunt hunt(const Target& target, std::vector<Worker>& workers, const HuntOptions& options);

}  // namespace assay
