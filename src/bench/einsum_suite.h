#pragma once

#include <filesystem>
#include <vector>

namespace assay {

// The instance files that a suite file of tenferro-benchmark selects. Never empty: throws an InputError instead.
std::vector<std::filesystem::path> read_einsum_suite(const std::filesystem::path& file);

}  // namespace assay
