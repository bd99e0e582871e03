#pragma once

#include <array>
#include <string>
#include <vector>

#include "bench/calibration.h"
#include "report/digest.h"
#include "report/tables.h"

namespace assay {

// The order of the verdicts' columns in a summary by regime.
constexpr std::array regime_verdicts{Speed::faster, Speed::on_par, Speed::slower, Speed::inconclusive, Speed::invalid};

// The heading under which a summary counts a regime, which may be empty.
std::string regime_text(const std::string& regime);
// The geometric mean, or a dash without ratios.
std::string mean_ratio_text(const std::vector<double>& ratios);

// A row for each regime, number of threads, subject and baseline: its verdicts, and its typical and extreme ratios.
Table regime_table(const std::vector<Comparison>& comparisons);

// The machine's limits, and what the control says about it. It is Markdown too.
std::string machine_text(const Digest& digest);

std::string calibration_text(const std::string& label, const Calibration& calibration);

}  // namespace assay
