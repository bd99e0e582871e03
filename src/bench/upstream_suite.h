#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace assay {

// What a suite file of tenferro-benchmark selects.
struct UpstreamSuite {
  // A folder of einsum instances, or the JSON file of permutation patterns.
  std::filesystem::path source;
  // Never empty.
  std::vector<std::string> names;
};

UpstreamSuite read_upstream_suite(const std::filesystem::path& file);

}  // namespace assay
