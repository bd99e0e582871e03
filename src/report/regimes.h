#pragma once

#include <string>
#include <vector>

#include "bench/calibration.h"
#include "report/digest.h"
#include "report/tables.h"

namespace assay {

// A row for each regime, number of threads, subject and baseline: its verdicts, and its typical and extreme ratios.
Table regime_table(const std::vector<Comparison>& comparisons);

// The machine's limits, and what the control says about it. It is Markdown too.
std::string machine_text(const Digest& digest);

std::string calibration_text(const std::string& label, const Calibration& calibration);

}  // namespace assay
