#pragma once

#include <filesystem>
#include <string>

#include "base/json_fwd.h"

namespace assay {

// The findings of a run that has a `search`, a row for each group.
std::string search_markdown(const Json& run);

// The same for a terminal. `folder` is the run's.
std::string search_text(const Json& run, const std::filesystem::path& folder);

}  // namespace assay
