#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "record/run.h"
#include "workflow/agent.h"

namespace assay {

// Has an agent read the subject's source and propose cases, and grades them like any others. So only a case that
// really fails becomes a finding. Returns an anomaly if none of them could be decided.
std::string send_scout(const Agent& scout, const Subject& subject, const std::filesystem::path& record,
                       std::uint64_t seed, Run& run);

}  // namespace assay
