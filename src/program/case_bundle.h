#pragma once

#include <map>
#include <string>

#include "base/json.h"
#include "program/case.h"

namespace assay {

// As text, a tensor of more elements than this takes too long to write and to read.
constexpr Index most_written_elements = 1 << 20;

// Tensors by their names in a .safetensors file.
using NamedTensors = std::map<std::string, const Tensor*>;

// A case file whose large tensors lie in a .safetensors file beside it.
struct CaseBundle {
  Json json;
  // They point into the case. Empty where the JSON holds everything.
  NamedTensors large;
};

// `tensor_file` is the name by which the JSON finds the large tensors.
CaseBundle bundle_of(const Case& test, const std::string& tensor_file);
// The case that reading the two files would give.
Case read_bundle(CaseBundle bundle, std::uint64_t seed);

// Whether a script can hold its inputs and cotangents as text.
bool fits_script(const Case& test);

bool fits_safetensors(Dtype dtype);
std::string safetensors_bytes(const NamedTensors& tensors);

}  // namespace assay
