#pragma once

#include <vector>

#include "reference/arrays.h"
#include "reference/passes.h"
#include "reference/problem.h"

namespace assay {

// How finely to estimate.
struct Level {
  // The step is 2^-step_bits of the smallest input, or of 1 if that is smaller.
  int step_bits;
  int precision;
};

// One check's entries by finite differences, at one level.
struct Estimate {
  std::vector<WideComplex> values;
  // How far the one-sided differences lie apart. It shrinks with the step wherever the derivative exists.
  std::vector<Extended> gaps;
  // What rounding of the entry's own outputs can do to it.
  std::vector<Extended> noise;
  // What rounding of the program's largest value could do to any entry.
  Extended hidden_noise = 0;
  // The size that an entry would have if the program's values changed by themselves over the inputs' range.
  Extended natural_size = 0;
  Extended largest_output = 0;
};

// What a check asks for: the elements of its tensors, or for a gradient some projections of them.
class Quantity {
 public:
  Quantity(Problem& problem, Check check, const std::vector<Projection>& projections = {});

  [[nodiscard]] Problem& problem() const { return *problem_; }
  [[nodiscard]] Check check() const { return check_; }
  [[nodiscard]] Index size() const { return size_; }
  // The multiply-adds in one estimate.
  [[nodiscard]] double work() const;
  // The derivatives that depend on a gauge. Their estimates are zero.
  [[nodiscard]] std::vector<bool> gauge_dependent() const;

  // Gaps take more evaluations, and only an unperturbed estimate has them.
  [[nodiscard]] Estimate estimate(const std::vector<Tensor>& inputs, Level level, Perturbation perturbation = {}) const;

 private:
  // The product of the largest magnitudes of the cotangent and the direction, once for each use.
  [[nodiscard]] Extended probe_size() const;

  Problem* problem_;
  Check check_;
  Index size_ = 0;
  std::vector<Sweep> sweeps_;
};

}  // namespace assay
