#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>

#include "base/json_fwd.h"
#include "program/case.h"

namespace assay {

// Sees a case's program and checks before its tensors are made, and throws an InputError to refuse it.
using Admission = std::function<void(const Case&)>;

// `seed` draws what the file leaves out. Both throw an InputError that names the file and the place in it. Only a case
// that has a path can take tensors from other files.
Case read_case(const std::filesystem::path& path, std::uint64_t seed, const Admission& admit = {});
Case read_case(const Json& json, std::uint64_t seed);

// The case without its inputs' values and its probes.
Case read_outline(const Json& json);

// Whether the case file takes a tensor from another file, so that its JSON alone does not hold the case.
bool names_files(const Json& json);

// The case file's JSON, with every input and probe written out, so that it reads back the same under any seed.
Json case_json(const Case& test);

}  // namespace assay
