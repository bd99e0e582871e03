#pragma once

#include <string_view>

namespace assay {

std::string_view version();

// A hash of the sources that a true answer depends on. It keys the reference cache.
std::string_view reference_build();

// The folder that holds `workers/`, `workloads/` and `python/`.
std::string_view resource_root();

// The interpreter that the Python package was built for, and the folder that holds the built package.
std::string_view tracer_python();
std::string_view tracer_packages();

}  // namespace assay
