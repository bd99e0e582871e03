#pragma once

#include "cli/command.h"
#include "exam/coverage.h"
#include "exam/tally.h"
#include "judge/options.h"
#include "program/case.h"
#include "subject/subject.h"

namespace assay {

// What the commands that grade answers share.

Option strict_option(bool& strict);
Option work_limit_option(double& limit);
Option kernel_option(std::string& name);
Option checks_option(std::vector<std::string>& names);

std::vector<Check> parse_checks(const std::vector<std::string>& names);
void validate_work_limit(double limit);
std::vector<Subject> find_subjects(const std::vector<std::string>& specs);
// With a kernel, that kernel on the arrays of each subject, or by default on NumPy's.
std::vector<Subject> subjects_or_kernels(const std::vector<std::string>& specs, const std::string& kernel);
std::vector<Dtype> parse_floating_dtypes(const std::vector<std::string>& names);

// Each case file's case, and those of each Python file. `checks`, unless empty, replaces their own.
std::vector<Case> read_cases(const std::vector<std::string>& files, const std::vector<std::string>& checks,
                             std::uint64_t seed);

// The table with which a command's text ends.
std::string coverage_text(const Coverage& coverage);
void print_coverage(const Coverage& coverage);
// Prints `cause` on standard error, after all other output, and returns `could_not_run`.
Exit fall_short(const std::string& cause);
// `failed` if something failed, `could_not_run` if the coverage has a shortfall, and otherwise `passed`.
Exit exit_status(bool has_failed, const Coverage& coverage);

}  // namespace assay
