#pragma once

#include <cstdint>
#include <filesystem>

#include "base/json_fwd.h"
#include "bench/workload.h"

namespace assay {

// An instance of tenferro-benchmark as one einsum. Its operands are drawn from the seed, and scaled so that the result
// is of order 1. Throws an InputError.
Case read_einsum_instance(const Json& json, EinsumPath path, std::uint64_t seed);
Case read_einsum_instance(const std::filesystem::path& file, EinsumPath path, std::uint64_t seed);

}  // namespace assay
