#pragma once

#include <utility>
#include <vector>

#include "record/diagnosis.h"

namespace assay {

// What the failures, of which there must be one, have in common. The number is the factor of a `scaled` one.
std::pair<Symptom, double> common_symptom(const std::vector<Verdict>& failures, bool has_died);

// The verdict's reason if it is something other than numbers that are off, such as a changed input. Otherwise `none`.
Reason misbehaviour_of(const Verdict& verdict);

}  // namespace assay
