#pragma once

#include <string>

#include "base/json_fwd.h"

namespace assay {

// For a run's cases with a `gap`: a Markdown table of the gap at which each subject starts to lose digits, and what its
// library documents. Empty without such cases.
std::string spectra_markdown(const Json& run);

}  // namespace assay
