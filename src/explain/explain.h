#pragma once

#include <string>

#include "bench/gap.h"
#include "bench/measure.h"
#include "explain/explanation.h"
#include "explain/profile.h"

namespace assay {

// The budget is for all experiments of a restart.
constexpr Effort explaining_effort{.restarts = 5, .confirming_restarts = 0, .most_rounds = 24, .budget_seconds = 3};
constexpr Effort quick_explaining_effort{
    .restarts = 3, .confirming_restarts = 0, .most_rounds = 24, .budget_seconds = 1};

// An explanation whose file names are not set yet, with the contents of those files.
struct Inquiry {
  Explanation explanation;
  Both<Stacks> stacks;
  std::string smallest_case;
};

// Explains a gap that a benchmark with verified outputs has shown. It starts workers of its own. Throws a RunError
// where a subject fails.
Inquiry explain(const Case& test, const Both<Subject>& subjects, BenchOptions options, bool profiles);

// Profiles the first subject on a case on which it ran over a limit, as `gap` says.
Inquiry explain_overrun(const Case& test, const Both<Subject>& subjects, const Gap& gap, const BenchOptions& options);

}  // namespace assay
