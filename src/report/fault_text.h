#pragma once

#include <string>

#include "fault/faults.h"
#include "report/tables.h"

namespace assay {

// "det: the gradient is zero at singular matrices; right otherwise"
std::string title_of(const Fault& fault);

// "wrong number", "NaN or crash", and so on.
std::string_view harm_text(Severity severity);

// What the experiments and the notes say, with a heading and a value in each row.
Table cause_table(const Fault& fault);

// A table for each severity, under a heading that says what it means.
std::string faults_text(const std::vector<const Fault*>& faults);

// An entry of `faults` in `--json`.
Json fault_json(const Fault& fault, const std::string& done);

}  // namespace assay
