#pragma once

#include <vector>

#include "exam/coverage.h"
#include "exam/tally.h"
#include "fuzz/reach.h"
#include "fuzz/triage.h"

namespace assay {

struct HuntOptions {
  // The search ends at whichever comes first. Zero for no limit.
  double seconds = 0;
  Index cases = 0;
  // Seconds for one request. Zero takes the worker's default.
  double timeout = 0;
  TriageOptions triage;
  // Until it has found something or tried this many cases, the search goes on past `seconds`, within a bound.
  Index least_cases = 0;
  // The most cases of one form, so that a short search reaches more ops. Zero for no limit.
  Index cases_of_form = 0;
};

struct Hunt {
  Index cases = 0;
  // The time of the search, without the confirming that follows it.
  double seconds = 0;
  // These two have an entry for each subject.
  std::vector<Tally> tallies;
  std::vector<Reach> reaches;
  Coverage coverage;
  // The ops, or the traced function, on which some subject was put to the test.
  std::vector<std::string> topics;
  std::vector<Finding> findings;
};

// One form in this many is a composed program, where no op is named.
constexpr int usual_composed_period = 8;

// `all_layouts`, and `expanded` as well.
std::vector<MemoryLayout> every_layout();
// The layouts, without the views that none of the workers can make.
std::vector<MemoryLayout> offered_layouts(std::vector<MemoryLayout> layouts, const std::vector<Worker>& workers);

// A target of those ops that take one of the dtypes, in every layout that some worker offers.
Target library_target(std::vector<const Op*> ops, const std::vector<Dtype>& dtypes, const std::vector<Check>& checks,
                      const std::vector<Worker>& workers);

// Puts the same drawn cases to each subject. The seed fixes the cases and their order, whatever the number of cores.
// `workers` has one for each subject, and the hunt starts more.
Hunt hunt(const Target& target, std::vector<Worker>& workers, const HuntOptions& options);

}  // namespace assay
