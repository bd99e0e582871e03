#pragma once

#include <array>
#include <vector>

#include "reference/arrays.h"
#include "reference/problem.h"

namespace assay {

// Weights at -2, -1, 0, 1 and 2 steps.
using Weights = std::array<double, 5>;
constexpr int stencil_centre = 2;

// Central differences, by order.
constexpr std::array<Weights, 5> central_weights{{
    {0, 0, 1, 0, 0},
    {0, -0.5, 0, 0.5, 0},
    {0, 1, -2, 1, 0},
    {-0.5, 1, 0, -1, 0.5},
    {1, -4, 6, -4, 1},
}};

// Evaluates a case at points near its inputs, all under the same disturbance. It works at the Precision of its thread.
class Stencil {
 public:
  Stencil(Problem& problem, Check check, const std::vector<Tensor>& inputs, int step_bits, Perturbation perturbation);

  // The multiply-adds in one evaluation.
  [[nodiscard]] double work() const { return work_; }
  // The step by which single elements move.
  [[nodiscard]] const Wide& step() const { return step_; }
  // The multiple of the direction by which the inputs move in one step.
  [[nodiscard]] const Wide& direction_step() const { return direction_step_; }
  // The largest magnitude among the inputs and the results of every op, at the centre.
  [[nodiscard]] Extended largest_value() const { return largest_value_; }
  [[nodiscard]] const std::vector<WideComplex>& centre() const { return centre_; }
  // Laid out like the outputs. Empty unless the check is a gradient.
  [[nodiscard]] const std::vector<WideComplex>& cotangent() const { return cotangent_; }

  // The inputs at one of the five points.
  [[nodiscard]] Arrays<Wide> inputs_at(int point) const;
  // The outputs that the check concerns, laid end to end.
  [[nodiscard]] std::vector<WideComplex> outputs(Arrays<Wide> inputs) const;
  [[nodiscard]] std::vector<WideComplex> outputs_at(int point) const;

 private:
  [[nodiscard]] std::vector<WideComplex> flattened(const Arrays<Wide>& outputs) const;

  const Plan* plan_;
  double work_;
  std::vector<Slot> outputs_;
  Arrays<Wide> inputs_;
  std::vector<std::pair<std::size_t, Array<Wide>>> direction_;
  std::vector<WideComplex> cotangent_;
  Perturbation perturbation_;
  Perturbation undisturbed_;
  // Whether each output gets the textbook replay's error with a random sign of its own.
  bool scatters_losses_;
  Wide step_;
  Wide direction_step_;
  Extended largest_value_ = 0;
  std::vector<WideComplex> centre_;
};

Extent extent_of(const std::vector<Tensor>& tensors);
Extended largest_probe(const std::vector<std::optional<Tensor>>& probes);
// The product of the largest magnitudes of the cotangent and the direction, once for each use in the check.
Extended probe_size(const Case& test, Check check);

}  // namespace assay
