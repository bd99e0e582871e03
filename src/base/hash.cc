#include "base/hash.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <random>

namespace assay {

std::string content_hash(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::uint64_t unforeseeable_unless(std::uint64_t chosen) {
  while (chosen == 0) chosen = std::random_device()();
  return chosen;
}

std::uint64_t derive_seed(std::uint64_t seed, std::string_view label) {
  return XXH3_64bits_withSeed(label.data(), label.size(), seed);
}

}  // namespace assay
