#pragma once

#include <string>
#include <vector>

#include "bench/calibration.h"
#include "record/digest.h"
#include "report/tables.h"

namespace assay {

// A table of ratios in the order given, the reason for each `invalid` one, a table of each side's costs and
// verification, and a table of the expected values. Both end in a newline, and are empty without comparisons.
std::string timings_text(const std::vector<Comparison>& comparisons);
// The same as Markdown, without headings.
std::string timings_markdown(const std::vector<Comparison>& comparisons);

// The heading under which a summary counts a regime, which may be empty.
std::string regime_text(const std::string& regime);

// A row for each regime, number of threads, subject and baseline: its verdicts, and its typical and extreme ratios.
Table regime_table(const std::vector<Comparison>& comparisons);

// The machine's limits, and what the control says about it. The text is valid Markdown too.
std::string machine_text(const Digest& digest);

std::string calibration_text(const std::string& label, const Calibration& calibration);

// Three digits at the least, and enough of them near 1 to show which side of it a bound is on.
std::string ratio_text(double ratio);

// "1.20 (1.18 to 1.23)"
std::string interval_text(const Interval& ratio);
// "slower, confirmed"
std::string verdict_text(const Comparison& each);

// "412 µs"
std::string duration_text(double seconds);

}  // namespace assay
