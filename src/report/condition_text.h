#pragma once

#include <string>
#include <vector>

#include "program/check.h"
#include "record/diagnosis.h"

namespace assay {

// "the gradient is zero"
std::string symptom_text(const Diagnosis& diagnosis);

// "gradient", "forward derivative", and so on.
std::string_view meaning_of(Check check);

// "value", "reverse mode", "forward over reverse"
std::string nesting_text(const std::string& nesting);

// "at singular matrices", "in float32", and so on. Empty where it fails on all that was tried.
std::vector<std::string> condition_phrases(const Condition& condition);

// "a", "a and b", "a, b and c". Past the fifth, it says how many more there are.
std::string listed_text(std::vector<std::string> items);

}  // namespace assay
