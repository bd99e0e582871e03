#pragma once

#include <string>
#include <vector>

#include "judge/options.h"
#include "judge/verdict.h"
#include "subject/worker.h"

namespace assay {

// What one subject answered to one query.
struct Testimony {
  Worker* worker;
  Query query;
  Answer answer;
};

// Grades each answer against the reference. Where the program is too large for that, compares the libraries with one
// another, within the spread that perturbed inputs cause, and runs their workers to measure it.
std::vector<Verdict> grade_all(const Case& test, const std::vector<Testimony>& testimonies,
                               const JudgingOptions& options);

struct CheckResult {
  std::string subject;
  Query query;
  Verdict verdict;
};

// {"subject", "check", "mode", "grade"}, and the rest of the verdict.
Json result_json(const CheckResult& result);
CheckResult read_result(const Json& json);

// Each of the case's checks, in every nesting.
std::vector<Query> queries_of(const Case& test);

}  // namespace assay
