#pragma once

#include <array>

#include "base/json_fwd.h"
#include "judge/verdict.h"

namespace assay {

// The number of results of each grade.
class Tally {
 public:
  Tally() = default;
  // From `json`.
  explicit Tally(const Json& counts);

  void add(Grade grade) { ++counts_.at(static_cast<std::size_t>(grade)); }
  void add(const Verdict& verdict);
  Tally& operator+=(const Tally& other);
  [[nodiscard]] int operator[](Grade grade) const { return counts_.at(static_cast<std::size_t>(grade)); }

  [[nodiscard]] int failures(bool strict = false) const;
  // How many results put a subject to the test.
  [[nodiscard]] int checked() const;

  // Every grade has a key.
  [[nodiscard]] Json json() const;
  // "2 wrong, 140 ok"
  [[nodiscard]] std::string text() const;

 private:
  std::array<int, all_grades.size()> counts_{};
  // Answers that were compared with nothing.
  int unjudged_ = 0;
};

}  // namespace assay
