#pragma once

#include <string>

#include "subject/subject.h"

namespace assay {

// The user's function FILE:FUNCTION as a subject. It takes the arrays of the subject `host`, by default NumPy's.
Subject kernel_subject(const std::string& name, const std::string& host = "");

}  // namespace assay
