#pragma once

#include <string>
#include <vector>

#include "base/json_fwd.h"
#include "explain/shares.h"
#include "report/tables.h"

namespace assay {

// The shares of the gap's causes, with the remainder last. Empty where there was no gap.
std::vector<Share> shares_of(const Explanation& explanation);
Table causes_table(const Explanation& explanation);

// "a is 2.10 times slower than b on w; 78% is layout, nearly all in permute 1,0 of float64 64×64."
std::string explanation_sentence(const Explanation& explanation);

// The function, or the op and shape, with the largest known part in the gap. Empty if none is known.
std::string place_to_start(const Explanation& explanation);

// What a cause's name stands for, as in "the cost of calling each op".
std::string_view meaning_of_cause(const std::string& cause);

// The sentence, the chart and the evidence. `folder` is the run's.
std::string explanation_text(const Explanation& explanation, const std::string& folder);
// The same as a section of a run's report.
std::string explanation_markdown(const Explanation& explanation, const std::string& chart);

// The shares and their intervals as an SVG image, and the file in which a run keeps its chart number `position`.
std::string causes_chart(const Explanation& explanation);
std::string chart_file(std::size_t position);

// `causes` of `explain --json`.
Json causes_json(const std::vector<Explanation>& explanations);

}  // namespace assay
