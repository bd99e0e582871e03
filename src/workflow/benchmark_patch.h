#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "program/case.h"

namespace assay {

// A patch that adds the workload to a checkout of tenferro-benchmark, and has its Python runner time it. `files` are
// those of its export.
std::string benchmark_patch(const std::filesystem::path& checkout, const Case& test,
                            const std::vector<std::string>& backends, const std::map<std::string, std::string>& files);

}  // namespace assay
