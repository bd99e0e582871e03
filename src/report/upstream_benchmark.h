#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "bench/measurement.h"
#include "program/case.h"

namespace assay {

// Files in the formats of tenferro-benchmark.

// The libraries that it compares.
constexpr std::array upstream_libraries{"tenferro", "torch", "jax"};

// The library on which tensor-ad-oracles replays its records.
constexpr const char* upstream_replayer = "torch";

// The name in the characters that upstream's ids allow.
std::string upstream_name(const std::string& name);
// The same with "assay_" in front.
std::string upstream_id(const std::string& workload);
// "pytorch-cpu"
std::string upstream_backend(const std::string& library, const std::string& mode);

std::string upstream_suite(const Case& test, const std::vector<std::string>& backends,
                           const std::string& folder = "data/instances");
// One einsum becomes an instance like upstream's. Any other program lists its inputs. `programs` are files by backend.
Json upstream_instance(const Case& test, const std::string& inputs_file,
                       const std::map<std::string, std::string>& programs);
// One series as a result. Nothing where upstream has no name for the program's op, or the series no verified time.
std::optional<Json> upstream_result(const Case& test, const Measurement& measurement, std::size_t subject,
                                    const std::string& backend);

}  // namespace assay
