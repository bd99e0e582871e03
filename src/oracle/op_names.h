#pragma once

#include <string>

namespace assay {

// The name in assay's table of the op that a record tests: `erfcx` for `special_erfcx`, `sub` for `__rsub__`. A name
// that the table lacks comes back without its module and variant.
std::string table_name(const std::string& record_op);

}  // namespace assay
