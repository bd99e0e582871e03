#pragma once

#include <memory>
#include <tuple>
#include <variant>
#include <vector>

#include "ops/op.h"
#include "ops/perturbation.h"

namespace assay {

// A tensor in one tier of the reference. Booleans and integers are held as reals.
template <Real R>
using Array = std::variant<Dense<R>, Dense<Complex<R>>>;

template <Real R>
using Operands = std::vector<const Array<R>*>;

// Disjoint sets of input elements that some result reads together. Different groups can be varied in one evaluation.
class Groups {
 public:
  static constexpr Index none = -1;

  explicit Groups(Index count) : parents_(counting(count)) {}

  // Adds groups of one member each, and returns the first.
  Index add(Index count);
  Index root(Index member);
  // Joins two groups, and returns a member of the union. Either may be `none`, which adds nothing.
  Index merge(Index a, Index b);

 private:
  Indices parents_;
};

// Where a derivative of the fast tier starts.
struct Seeds {
  enum Way : std::uint8_t { forward, backward };

  Way way;
  // Forwards, the tangent of each operand. Backwards, the cotangent of each result. Null stands for zero.
  Operands<double> arrays;
  // For each operand, whether it varies.
  std::vector<bool> varies;
};

// A label for each axis of each operand and result. Along the axes that share one, each slice of the results reads only
// that slice of the operands. Other axes have `Groups::none`. Axes of one element may have any label.
struct AxisLabels {
  std::vector<Indices> operands;
  std::vector<Indices> results;

  // All `Groups::none`.
  explicit AxisLabels(const Signature& signature);
};

// An op's reference for one signature.
class Step {
 public:
  Step() = default;
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  virtual ~Step() = default;

  virtual std::vector<Array<double>> run(const Operands<double>& operands, Perturbation& perturbation) const = 0;
  virtual std::vector<Array<Wide>> run(const Operands<Wide>& operands, Perturbation& perturbation) const = 0;

  // Forwards, gives the tangent of each result. Backwards, gives the gradient by each operand, or an empty array for
  // one that does not vary. The perturbation acts inside the op, and does not round what this returns.
  virtual std::vector<Array<double>> differentiate(const Operands<double>& operands, const Seeds& seeds,
                                                   Perturbation& perturbation) const = 0;

  [[nodiscard]] virtual AxisLabels axis_labels() const = 0;
  // Given a group for each operand element, gives one for each result element. Merges groups that are read together.
  virtual std::vector<Indices> link(const std::vector<const Indices*>& operands, Groups& groups) const = 0;
  // For each result element, the number of the row or matrix of the batch that it belongs to. Empty if there are none.
  [[nodiscard]] virtual std::vector<Indices> lane_numbers() const { return {}; }
};

// An op's reference. elementwise.h, movement.h and lanewise.h make the three kinds.
class Kernel {
 public:
  Kernel() = default;
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  virtual ~Kernel() = default;

  [[nodiscard]] virtual std::unique_ptr<Step> prepare(const Op& op, const Signature& signature) const = 0;
  // op.h says what these two mean.
  [[nodiscard]] virtual bool mixes_elements() const { return false; }
  [[nodiscard]] virtual bool broadcasts_freely() const { return false; }
};

// One function for each scalar.
template <template <class> class Function>
using ForEachScalar = std::tuple<Function<double>, Function<Complex<double>>, Function<Taped>, Function<Complex<Taped>>,
                                 Function<Wide>, Function<WideComplex>>;

// A kernel computes in complex numbers if any operand or result is complex.
bool computes_in_complex(const Signature& signature);

Array<double> zeros_of(const TensorType& type);
std::span<double> parts_of(Array<double>& array);
std::span<const double> parts_of(const Array<double>& array);

// Multiplies each part by 1 + δ, with |δ| at most `bound`, on all cores.
void jitter_array(Array<double>& array, double bound, Perturbation& perturbation);

// The bound of a relative error in each term of a sum that errs about as much as adding that many terms in turn does.
double accumulation_noise(Dtype dtype, Index terms);

// One element, converted to S. A real S takes the real part.
template <class S>
S element_as(const Array<RealOf<S>>& array, Index index) {
  if (const auto* same = std::get_if<Dense<S>>(&array)) return (*same)[index];
  return std::visit([&](const auto& other) { return S(real(other[index])); }, array);
}

// The array as `dtype` holds it: a real dtype keeps only the real parts.
template <class S>
Array<RealOf<S>> stored_as(Dtype dtype, Dense<S> dense) {
  if (Real<S> || is_complex(dtype)) return dense;
  Dense<RealOf<S>> parts(dense.shape);
  for (Index i = 0; i < dense.size(); ++i) parts[i] = real(dense[i]);
  return parts;
}

template <Real R>
Array<R> to_array(const Tensor& tensor);
template <>
Array<double> to_array(const Tensor& tensor);
template <>
Array<Wide> to_array(const Tensor& tensor);

}  // namespace assay
