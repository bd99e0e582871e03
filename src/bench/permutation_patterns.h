#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "program/case.h"

namespace assay {

// The patterns of tenferro-benchmark with those ids, or all for none. Each moves the same bytes to the same places as
// upstream's column-major form. One whose tensors exceed `most_bytes` is left without its input.
std::vector<Case> read_permutation_patterns(const std::filesystem::path& file, const std::vector<std::string>& ids,
                                            double most_bytes);

}  // namespace assay
