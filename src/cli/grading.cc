#include "cli/grading.h"

#include <fmt/format.h>

#include <cstdio>

#include "base/error.h"
#include "base/files.h"
#include "base/lists.h"
#include "base/progress.h"
#include "exam/memory_need.h"
#include "program/case_file.h"
#include "reference/evaluate.h"
#include "report/tables.h"
#include "subject/kernel.h"
#include "worker/traced_file.h"

namespace assay {
namespace {

std::vector<Case> cases_in(const std::filesystem::path& file, std::uint64_t seed, const std::vector<Check>& chosen) {
  const auto admit = [&](const Case& test) { require_memory(test.program, chosen.empty() ? test.checks : chosen); };
  std::vector<Case> cases;
  if (extension_of(file) != ".py") {
    cases.push_back(read_case(file, seed, admit));
    return cases;
  }
  for (TracedCase& traced : trace_file(file, seed)) {
    within(traced.test.name, [&] { admit(traced.test); });
    draw_probes(traced.test, seed);
    cases.push_back(std::move(traced.test));
  }
  return cases;
}

}  // namespace

Option strict_option(bool& strict) { return {"--strict", &strict, "Count imprecise results as failures"}; }

Option work_limit_option(double& limit) {
  return {"--work-limit", &limit, "Multiply-adds that one evaluation in wide arithmetic may take"};
}

Option checks_option(std::vector<std::string>& names) {
  return {"--checks", &names, "In place of the case's own: value, jvp, jvp2, jvp3, vjp, hvp or third"};
}

std::vector<Subject> find_subjects(const std::vector<std::string>& specs) { return mapped(specs, find_subject); }

Option kernel_option(std::string& name) {
  return {"--kernel", &name, "FILE:FUNCTION, in a Python file or a shared library. It takes the arrays of --on"};
}

std::vector<Subject> subjects_or_kernels(const std::vector<std::string>& specs, const std::string& kernel) {
  if (kernel.empty() && specs.empty()) throw InputError("--on is required, or --kernel");
  if (kernel.empty()) return find_subjects(specs);
  if (specs.size() < 2) return {kernel_subject(kernel, specs.empty() ? "" : specs[0])};
  std::vector<Subject> subjects;
  subjects.reserve(specs.size());
  for (const std::string& host : specs) subjects.emplace_back(kernel_subject(kernel, host)).label += " on " + host;
  return subjects;
}

std::vector<Dtype> parse_floating_dtypes(const std::vector<std::string>& names) {
  std::vector<Dtype> dtypes;
  for (const std::string& name : names) {
    if (!is_floating(parse_dtype(name))) throw InputError("--dtype takes floating dtypes, not {}", name);
    add_once(dtypes, parse_dtype(name));
  }
  return dtypes;
}

std::vector<Check> parse_checks(const std::vector<std::string>& names) {
  std::vector<Check> checks;
  for (const std::string& name : names) {
    add_once(checks, parse_check(name));
  }
  return checks;
}

void validate_work_limit(double limit) {
  if (!(limit > 0)) throw InputError("--work-limit must be positive, not {}", limit);
}

std::vector<Case> read_cases(const std::vector<std::string>& files, const std::vector<std::string>& checks,
                             std::uint64_t seed) {
  const std::vector<Check> chosen = parse_checks(checks);
  std::vector<Case> cases;
  for (const std::string& file : files) {
    for (Case& test : cases_in(file, seed, chosen)) {
      if (!chosen.empty()) test.checks = chosen;
      test.are_checks_named |= !chosen.empty();
      if (test.checks.empty()) throw InputError("{}: checks: the list is empty", file);
      within(file, [&] { validate_indices(test.program, test.inputs); });
      cases.push_back(std::move(test));
    }
  }
  return cases;
}

std::string coverage_text(const Coverage& coverage) {
  return coverage.empty() ? "" : "\n" + text_table(coverage_table(coverage.rows()));
}

void print_coverage(const Coverage& coverage) { fmt::print("{}", coverage_text(coverage)); }

Exit fall_short(const std::string& cause) {
  std::fflush(stdout);
  tell("assay: {}\n", cause);
  return Exit::could_not_run;
}

Exit exit_status(bool has_failed, const Coverage& coverage) {
  if (has_failed) return Exit::failed;
  const std::string shortfall = coverage.shortfall();
  return shortfall.empty() ? Exit::passed : fall_short(shortfall);
}

}  // namespace assay
