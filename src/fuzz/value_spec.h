#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "tensor/random.h"

namespace assay {

// The values that one operand of a kernel takes, written as in "-2..-0.5|0.5..|nan". Both parts of a complex number
// lie within them.
class Bounds {
 public:
  // Throws an InputError for a text that is not in that notation.
  explicit Bounds(const std::string& text);

  // Throws an InputError if a range holds no number of the dtype.
  void require_numbers(Dtype dtype) const;
  [[nodiscard]] bool allows(const Tensor& tensor) const;
  // Replaces each element that lies outside: by its negative, or else by a number near the end that it was beyond.
  void confine(Tensor& tensor, Random& random) const;
  // The finite ends of the ranges that the user wrote.
  [[nodiscard]] std::vector<double> ends(Dtype dtype) const;

 private:
  struct Range {
    double low;
    double high;
  };

  // The finite numbers of the dtype that each range holds.
  [[nodiscard]] std::vector<Range> ranges_in(Dtype dtype) const;
  [[nodiscard]] bool holds(const std::vector<Range>& ranges, double x) const;

  std::vector<Range> ranges_;
  // NaN and the infinities, where they were named.
  std::vector<double> nonfinite_;
};

// The bounds of each operand, written as in "0..1; any; 1e-3..". One alone stands for all.
class ValueSpec {
 public:
  // It bounds no input past the first `reach`. Throws an InputError for a text that is not in that notation.
  explicit ValueSpec(const std::string& text, std::size_t reach = std::numeric_limits<std::size_t>::max());

  // Throws an InputError unless it fits a kernel with these inputs.
  void validate(const std::vector<Tensor>& inputs) const;
  // Null for an operand that takes any value.
  [[nodiscard]] const Bounds* bounds_of(std::size_t operand) const;
  [[nodiscard]] bool allows(const std::vector<Tensor>& inputs) const;

 private:
  std::vector<std::optional<Bounds>> operands_;
  std::size_t reach_;
};

}  // namespace assay
