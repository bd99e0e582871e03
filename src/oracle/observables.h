#pragma once

#include <map>

#include "oracle/record.h"
#include "program/builder.h"

namespace assay {

// The record's outputs, by name, from its op's results. Where upstream's depend on LAPACK's signs or order, these come
// out the same from any valid factorisation.
std::map<std::string, ValueId> add_observables(Builder& builder, const OracleRecord& record, const Probe& probe,
                                               const ValueIds& results);

// The loss whose gradient an error record expects a library to refuse.
ValueId add_ill_defined_loss(Builder& builder, const OracleRecord& record, const ValueIds& results);

}  // namespace assay
