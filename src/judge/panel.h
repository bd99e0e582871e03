#pragma once

#include <cstdint>
#include <vector>

#include "judge/verdict.h"
#include "subject/worker.h"

namespace assay {

// What one subject answered to one query.
struct Testimony {
  Worker* worker;
  Query query;
  Answer answer;
};

struct JudgingOptions {
  std::uint64_t seed = 0;
  // Wide multiply-adds that one evaluation of the reference may take. The float64 tier gets 100 times as many.
  double work_limit = 3e7;
};

// Grades each answer against the reference. Where the program is too large for that, compares the libraries with one
// another, within the spread that perturbed inputs cause, and runs their workers to measure it.
std::vector<Verdict> grade_all(const Case& test, const std::vector<Testimony>& testimonies,
                               const JudgingOptions& options);

// Asks each worker for each of the case's checks, in every nesting, and grades the answers.
struct CheckResult {
  std::string subject;
  Query query;
  Verdict verdict;
};
std::vector<CheckResult> examine(const Case& test, std::vector<Worker>& workers, const JudgingOptions& options);

}  // namespace assay
