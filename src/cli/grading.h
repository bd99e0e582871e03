#pragma once

#include "cli/command.h"
#include "judge/options.h"
#include "judge/tally.h"
#include "program/case.h"
#include "subject/subject.h"

namespace assay {

// What the commands that grade answers share.

Option strict_option(bool& strict);
Option work_limit_option(double& limit);
Option checks_option(std::vector<std::string>& names);

std::vector<Check> parse_checks(const std::vector<std::string>& names);
void validate_work_limit(double limit);
std::vector<Subject> find_subjects(const std::vector<std::string>& specs);

// A case file's case, or those of a Python file. `checks`, unless empty, replaces their own.
std::vector<Case> read_cases(const std::filesystem::path& file, const std::vector<std::string>& checks,
                             std::uint64_t seed);

// Says so on standard error if nothing was checked.
Exit exit_status(const Tally& tally, bool strict, const std::string& whom = "");

}  // namespace assay
