#include "fuzz/sizes.h"

#include <array>
#include <bit>

namespace assay {
namespace {

// Closed forms for small matrices end at 3 or 4.
constexpr std::array<Index, 8> tiny_sizes{1, 2, 2, 3, 3, 4, 5, 7};
constexpr Index widest_vector = 64;
constexpr Index limit_with_many_results = 8192;

// A power of two from 4 to `most`.
Index tile(Index most, Random& random) {
  return Index{4} << random.below(std::max<Index>(std::bit_width(static_cast<std::uint64_t>(most)) - 2, 1));
}

}  // namespace

Index Sizes::next(bool is_last) {
  Random& random = *random_;
  if (scale_ == Scale::long_reduction) return is_last ? 65505 + random.below(8192) : 1 + random.below(2);
  if (scale_ == Scale::aligned_row) return turn_-- == 0 ? cap_ : 2;
  if (scale_ == Scale::aligned_model) return turn_-- == 0 ? cap_ : cap_ / 4;
  if (is_stretching()) {
    const double share = random.uniform(0, 1);
    // Enough elements past a limit for their loss to show in a sum.
    const auto past = [&](Index limit) {
      return limit + 1 + static_cast<Index>((1 + share) * static_cast<double>(limit) / 64);
    };
    if (scale_ != Scale::utmost && turn_-- == 0) return past(cap_);
    if (scale_ == Scale::model) return past(cap_ / 4);
    // At one limit the other axes are longer, so that a narrow accumulator's errors are enough to judge together.
    return (cap_ == limit_with_many_results ? 4 : 2) + (share < 0.5 ? 0 : 1);
  }
  if (scale_ == Scale::generic) return std::min<Index>(4 + random.below(2), cap_);
  if (scale_ == Scale::one_long) {
    const auto longest = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(cap_)));
    const Index size = turn_-- == 0 ? std::max<Index>(longest >> random.below(3), 4) : tile(cap_ / 16, random);
    return size + (random.chance(0.75) ? 1 : -1);
  }
  if (scale_ == Scale::ragged) {
    // The larger of two, since a fault between tiles needs more than one tile.
    const Index most = std::min(cap_, largest_tile);
    const Index first = tile(most, random);
    const Index size = std::max(first, tile(most, random));
    return size + (random.chance(0.5) ? 1 : -1);
  }
  if (may_be_empty_ && random.chance(0.04)) return 0;
  if (previous_ > 0 && random.chance(0.15)) return previous_;
  if (scale_ == Scale::tiny || random.chance(0.3)) return previous_ = std::min(random.choice(tiny_sizes), cap_);
  const Index most = std::min(cap_, scale_ == Scale::medium ? widest_vector : largest_tile);
  if (random.chance(0.1)) return previous_ = 1 + random.below(most);
  const Index size = tile(most, random);
  return previous_ = size + random.below(3) - 1;
}

Index Sizes::batch() {
  if (scale_ == Scale::generic || is_stretching()) return 2;
  if (scale_ == Scale::ragged || scale_ == Scale::one_long) return 2 + random_->below(2);
  if (may_be_empty_ && random_->chance(0.04)) return 0;
  return scale_ == Scale::long_reduction ? 1 : std::min(random_->choice(std::array<Index, 5>{1, 2, 2, 3, 7}), cap_);
}

}  // namespace assay
