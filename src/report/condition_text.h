#pragma once

#include <string>
#include <vector>

#include "record/diagnosis.h"

namespace assay {

// "the gradient is zero"
std::string symptom_text(const Diagnosis& diagnosis);

// "at singular matrices", "in float32", and so on. Empty where it fails on all that was tried.
std::vector<std::string> condition_phrases(const Condition& condition);

// "a", "a and b", "a, b and c". Past the fifth, it says how many more there are.
std::string listed_text(std::vector<std::string> items);

}  // namespace assay
