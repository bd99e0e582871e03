#pragma once

#include <string>

#include "base/json_fwd.h"
#include "report/digest.h"
#include "report/tables.h"

namespace assay {

// Of an audit's `ledger`.
Table ledger_table(const Json& ledger);

// The run's report.md. It leads with what is wrong and what is slow.
std::string run_markdown(const Json& run);

// The same for a terminal, without the provenance and the imprecise results.
std::string run_text(const Digest& digest);

}  // namespace assay
