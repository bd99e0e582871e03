#pragma once

#include <string>
#include <vector>

#include "bench/gap.h"
#include "report/tables.h"

namespace assay {

// The workload or the ladder, and the cost unless that is the time of a call.
std::string gap_topic(const Gap& gap);
// What follows the slower side's name, as in "is 3.00 times slower than torch".
std::string gap_phrase(const Gap& gap, const std::string& faster);
// A whole clause, with the workload.
std::string gap_title(const Gap& gap, const std::string& slower, const std::string& faster);
// What the two sides took, and how sure that is.
std::string gap_evidence(const Gap& gap);
// The title and then the evidence, as whole sentences.
std::string gap_statement(const Gap& gap, const std::string& slower, const std::string& faster);

// How each subject's costs grow on each ladder, and a line for each gap that no row of the ratios shows.
std::string gaps_text(const std::vector<Measurement>& measurements);
std::string gaps_markdown(const std::vector<Measurement>& measurements);
// The keys `gaps` and `growth`.
Json gaps_json(const std::vector<Measurement>& measurements);
// The keys that a gap has wherever it is shown.
Json gap_json(const Gap& gap);

}  // namespace assay
