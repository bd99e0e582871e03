#pragma once

#include <string>
#include <vector>

#include "subject/entry.h"

namespace assay {

// Negative if `a` is the earlier release, and zero if the two differ at most in a local part such as +cpu.
int compare_versions(const std::string& a, const std::string& b);

// The releases of a Python library that PyPI has, in no order. Throws an InputError for any other library.
std::vector<std::string> published_releases(const Entry& entry);

}  // namespace assay
