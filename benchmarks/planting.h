#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "reference/reference.h"

namespace assay {

enum class Plant : std::uint8_t { scaled, lost_term, bad_element, lower_precision, nan, swapped, zero };

constexpr std::array all_plants{Plant::scaled, Plant::lost_term, Plant::bad_element, Plant::lower_precision,
                                Plant::nan,    Plant::swapped,   Plant::zero};

std::string_view name_of(Plant plant);

// The right answer to one check, and wrong ones made from it. It knows nothing of the judge's band or excuses.
class Planter {
 public:
  // The case must outlive the planter.
  Planter(const Case& test, Check check, std::uint64_t seed);

  // The truth, rounded to its dtype.
  [[nodiscard]] const std::vector<Tensor>& right() const { return right_; }
  // Whether some element has a finite truth that its dtype can hold.
  [[nodiscard]] bool has_truth() const;

  // Nothing where that kind of error has no meaning for the answer.
  std::optional<std::vector<Tensor>> plant(Plant plant);
  // The largest error among the elements with such a truth, in rounding allowances.
  [[nodiscard]] Extended size_of_error(const std::vector<Tensor>& answer) const;

 private:
  std::optional<std::vector<Tensor>> without_a_term();
  // Between 30 and 100,000 allowances, so that the sizes near the threshold are well tried.
  double drawn_size();

  const Case* test_;
  Check check_;
  Random random_;
  Field truth_;
  // Zero for an element without such a truth.
  std::vector<Extended> allowances_;
  std::vector<Tensor> right_;
};

}  // namespace assay
