#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace assay {

// 32 hexadecimal digits that identify the bytes.
std::string content_hash(std::string_view bytes);

// A seed that depends on `seed` and on a label, so that streams do not shift when a neighbour changes.
std::uint64_t derive_seed(std::uint64_t seed, std::string_view label);

}  // namespace assay
