#include <fmt/format.h>

#include <utility>

#include "base/json.h"
#include "base/progress.h"
#include "cli/grading.h"
#include "exam/carry_over.h"
#include "exam/examination.h"
#include "program/invariants.h"
#include "record/digest.h"

namespace assay {
namespace {

struct CheckArguments {
  std::vector<std::string> files;
  std::vector<std::string> subjects;
  std::string kernel;
  std::vector<std::string> checks;
  bool strict = false;
  JudgingOptions judging;
};

void print_results(const Case& test, const std::vector<CheckResult>& results) {
  std::size_t width = 0;
  for (const CheckResult& result : results) width = std::max(width, result.subject.size());
  fmt::print("{}\n", test.name);
  for (const CheckResult& result : results) {
    fmt::print("  {:<{}}  {:<11}  {:<11}  {}\n", result.subject, width, query_text(result.query),
               name_of(result.verdict.grade), describe(result.verdict));
  }
}

Exit run_check(CheckArguments& arguments, const CommonOptions& common) {
  validate_work_limit(arguments.judging.work_limit);
  const std::vector<Subject> subjects = subjects_or_kernels(arguments.subjects, arguments.kernel);
  std::vector<Case> cases = read_cases(arguments.files, arguments.checks, common.seed);
  for (Case& test : arguments.kernel.empty() ? std::vector<Case>() : std::exchange(cases, {}))
    std::ranges::move(cases_for_kernel(std::move(test), common.seed), std::back_inserter(cases));
  std::vector<Worker> workers = start_workers(subjects);
  arguments.judging.seed = common.seed;
  Progress progress("cases", cases.size());
  Tally tally;
  Coverage coverage;
  for (const Subject& subject : subjects) {
    for (const Check check : parse_checks(arguments.checks)) coverage.ask(subject.label, check);
  }
  Json list = Json::array();
  const auto report = [&](const Case& test, const std::vector<CheckResult>& results) {
    for (const CheckResult& result : results) {
      tally.add(result.verdict);
      coverage.add(test, result);
      list.emplace_back(Json{{"case", test.name}}).update(result_json(result));
    }
    clear_progress();
    if (!common.json) print_results(test, results);
  };
  examine(cases, workers, arguments.judging, [&](std::size_t position, const std::vector<CheckResult>& results) {
    report(cases[position], results);
    progress.advance();
  });
  for (const auto& [test, result] : carry_overs(workers, arguments.judging)) report(test, {result});
  if (common.json) {
    print_json({{"results", list}, {"counts", tally.json()}, {"coverage", coverage.json()}});
  } else {
    fmt::print("{}\n", tally.text());
    print_coverage(coverage);
  }
  return exit_status(tally.failures(arguments.strict) > 0, coverage);
}

const Registration check_command(run_check, [](CheckArguments& arguments) -> Command {
  return {.name = "check",
          .summary = "Grade the values and derivatives that subjects give for a case",
          .example = "assay check case.json --on torch,jax",
          .options = {{"CASE", &arguments.files, "Case files or Python files"},
                      of_subjects({"--on", &arguments.subjects, "The subjects"}),
                      kernel_option(arguments.kernel),
                      checks_option(arguments.checks),
                      strict_option(arguments.strict),
                      work_limit_option(arguments.judging.work_limit)}};
});

}  // namespace
}  // namespace assay
