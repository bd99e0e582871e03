#pragma once

#include <string>

#include "oracle/record.h"
#include "program/case.h"

namespace assay {

// Tensors in upstream's form, named as the slots are. Throws an InputError for a dtype that the format lacks.
Json tensor_map_json(const std::vector<Slot>& slots, const std::vector<Tensor>& tensors);

// A generated oracle as a line of upstream's format. The whole oracle stands under the key "assay".
std::string exported_line(const OracleRecord& record, const Case& test);

}  // namespace assay
