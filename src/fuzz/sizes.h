#pragma once

#include <algorithm>
#include <cstdint>

#include "tensor/random.h"

namespace assay {

// The sizes that the axes of one case take.
enum class Scale : std::uint8_t {
  tiny,            // 1 to 7
  medium,          // Tiny, or at and beside the vector widths up to 64
  large,           // Tiny, or at and beside the powers of two up to 1,024
  generic,         // 4 or 5: the least that is beyond closed forms for small matrices
  ragged,          // Beside a power of two and never 1, so that every loop has a tail
  one_long,        // Ragged, with many tiles along one axis and few along the others
  long_reduction,  // The last axis holds more elements than float16 can count
  past_limit,      // One axis is just longer than the cap, and the others are 2 or 3
  aligned_row,     // One axis is the cap, a power of two, and the others are 2
  aligned_model,   // One axis is the cap, and the others a quarter of it
  model,           // One axis is just longer than the cap, and the others than a quarter of it
  utmost           // Every axis that has an upper bound is as long as that and the cap allow
};

// Whether every axis is long at once.
constexpr bool is_of_model(Scale scale) { return scale == Scale::model || scale == Scale::aligned_model; }

// Draws the sizes of one case's axes.
class Sizes {
 public:
  // Apart from a long axis, none exceeds `cap`.
  // Successive values of `turn` give each axis its turn to be the long one.
  Sizes(Scale scale, Index cap, bool may_be_empty, Random& random, Index turn = 0)
      : scale_(scale), cap_(cap), may_be_empty_(may_be_empty), random_(&random), turn_(turn) {}

  // Says how often `next` will be called.
  void expect_axes(Index count) { turn_ %= std::max<Index>(count, 1); }
  // `is_last` is for the axis that a long reduction runs along.
  Index next(bool is_last = false);
  // For an axis that only counts independent rows or matrices.
  Index batch();
  [[nodiscard]] bool is_next_long() const {
    const bool has_one = scale_ == Scale::one_long || scale_ == Scale::past_limit || scale_ == Scale::aligned_row;
    return is_of_model(scale_) || (has_one && turn_ == 0);
  }
  [[nodiscard]] bool is_stretching() const { return scale_ >= Scale::past_limit; }
  [[nodiscard]] Scale scale() const { return scale_; }
  [[nodiscard]] Index cap() const { return cap_; }
  Random& random() { return *random_; }

 private:
  Scale scale_;
  Index cap_;
  bool may_be_empty_;
  Random* random_;
  Index turn_;
  Index previous_ = 0;
};

constexpr Index largest_tile = 1024;

}  // namespace assay
