#pragma once

#include <string>

#include "fault/history.h"
#include "report/tables.h"

namespace assay {

// "torch det: wrong vjp on singular matrices of float64", "jax is 3.10 times slower than torch on tebd/n10_chi32"
std::string title_of(const TrackedFinding& finding);
// "torch 2.14.1 (4f1c2a9b)"
std::string version_text(const RunSubject& subject);

// A heading and a value in each row. `is_for_upstream` leaves out what has a meaning only within the record.
Table facts_table(const History& history, const TrackedFinding& finding, bool is_for_upstream = false);
Table history_table(const TrackedFinding& finding);

// An entry of `findings` in `--json`.
Json finding_json(const History& history, const TrackedFinding& finding);

}  // namespace assay
