#pragma once

#include "base/json_fwd.h"
#include "report/tables.h"

namespace assay {

// Of the rows of `Coverage::json`.
Table coverage_table(const Json& coverage);

}  // namespace assay
