#pragma once

#include "fault/localise.h"
#include "record/diagnosis.h"

namespace assay {

// Varies the failure's layouts, probes, values, dtype, nesting, mode, shapes and attributes to find the condition under
// which it occurs, and then tries fresh cases on both sides of that. It makes the specimen, whose one check must be
// that of the trial, plainer on the way. The caller fills in where the diagnosis comes from.
Diagnosis diagnose(Lab& lab, const Subject& subject, Located& failure, std::uint64_t seed);

// Whether the failure, on the subject in that mode, is one that the diagnosis predicts.
bool predicts(const Diagnosis& diagnosis, const Located& failure, Mode mode);

}  // namespace assay
