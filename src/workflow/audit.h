#pragma once

#include <filesystem>

#include "oracle/audit.h"
#include "oracle/database.h"

namespace assay {

// Judges a database, and returns the object of `oracle audit --json` (docs/oracles.md). Unless `tight_copy` is empty,
// writes the database there with tight tolerances.
Json audit_database(const Database& database, const RecordFilter& filter, const JudgingOptions& judging,
                    const std::filesystem::path& tight_copy);

}  // namespace assay
