#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace assay {

// 32 hexadecimal digits that identify the bytes.
std::string content_hash(std::string_view bytes);

// A seed that depends only on `seed` and `label`, so that drawing more from one random stream shifts no other.
std::uint64_t derive_seed(std::uint64_t seed, std::string_view label);

// The seed that the user chose, or for zero one that nobody can know beforehand.
std::uint64_t unforeseeable_unless(std::uint64_t chosen);

}  // namespace assay
