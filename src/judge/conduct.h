#pragma once

#include <optional>
#include <vector>

#include "judge/verdict.h"
#include "program/case.h"
#include "subject/answer.h"

namespace assay {

// The faults of a user's kernel that need no reference: a wrong dtype, or a changed input.
// The answer has the slots' shapes.
std::optional<Verdict> misconduct(const Case& test, const std::vector<Slot>& slots, const Answer& answer);

// Gives a `nonfinite` verdict its reason, where the kernel returned memory that it never wrote.
void note_unwritten(const std::vector<Slot>& slots, const Answer& answer, Verdict& verdict);

// Gives a `wrong` verdict its reason, where a second call differed from the first by a good part of the error.
void note_unrepeatable(const Answer& answer, Verdict& verdict);

}  // namespace assay
