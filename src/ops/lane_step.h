#pragma once

#include "ops/kernel.h"
#include "ops/sum.h"

namespace assay {

// One reduction, row or matrix of a batch, or a run of an elementwise op's elements. In a complex op, even masks,
// indices and real operands are held as S.
template <class S>
struct Lane {
  const Signature& signature;
  const Attrs& attrs;
  Perturbation& perturbation;
  // Shaped by their core axes. `out` starts as zeros, and may be replaced by arrays of the same size.
  std::vector<Dense<S>> in;
  std::vector<Dense<S>> out;

  [[nodiscard]] Sum<S> sum() const { return {perturbation, signature.operands[0].dtype}; }
  // Rounds an intermediate that any implementation must store. Results need no call: the kernel rounds them.
  void round(S& x) const { perturbation.round(x, signature.operands[0].dtype); }
};

using AnyLane = std::variant<Lane<double>*, Lane<Complex<double>>*, Lane<Taped>*, Lane<Complex<Taped>>*, Lane<Wide>*,
                             Lane<WideComplex>*>;

// Where a lane's elements lie in one tensor.
struct Places {
  Index start = 0;
  Index count = 0;
  // From the start. Null where the elements follow one another.
  const Index* offsets = nullptr;
  // Null for a plain run of elements.
  const Shape* shape = nullptr;

  Index operator[](Index element) const { return start + (offsets == nullptr ? element : offsets[element]); }
};

// A step whose work falls into independent lanes. In the fast tier it runs them on all cores, and differentiates each
// on a tape of its own.
class LaneStep : public Step {
 public:
  std::vector<Array<double>> run(const Operands<double>& operands, Perturbation& perturbation) const final;
  std::vector<Array<Wide>> run(const Operands<Wide>& operands, Perturbation& perturbation) const final;
  std::vector<Array<double>> differentiate(const Operands<double>& operands, const Seeds& seeds,
                                           Perturbation& perturbation) const final;

 protected:
  LaneStep(const Op& op, const Signature& signature)
      : signature_(signature),
        rounds_(op.rounding != Rounding::none),
        is_exact_(op.is_exact_with != nullptr && op.is_exact_with(signature.attrs)),
        cost_(cost_of(op, signature)) {}

  [[nodiscard]] const Signature& signature() const { return signature_; }

  [[nodiscard]] virtual Index lane_count() const = 0;
  // The places may point into `scratch`.
  virtual Places operand_places(std::size_t operand, Index lane, Indices& scratch) const = 0;
  [[nodiscard]] virtual Places result_places(std::size_t result, Index lane) const = 0;
  // How many of the operand's elements all lanes read together. It exceeds its size where the operand is broadcast.
  [[nodiscard]] virtual Index reads_of(std::size_t operand) const = 0;
  virtual void compute(AnyLane lane) const = 0;

  // A linear op can give its gradients without a tape. `transpose` gets a float64 lane with the cotangents in `out`,
  // and puts the gradient by each operand that varies in its place.
  [[nodiscard]] virtual bool has_transpose() const { return false; }
  virtual void transpose(AnyLane /*lane*/, const std::vector<bool>& /*varies*/) const {}

 private:
  class Derivative;

  [[nodiscard]] Index task_count() const;
  template <class S>
  void clear_results(Lane<S>& lane, Index number) const;
  template <class S>
  std::vector<Array<RealOf<S>>> run_as(const Operands<RealOf<S>>& operands, Perturbation& perturbation) const;

  Signature signature_;
  bool rounds_;
  // Whether these attributes take the rounding out of an op that has some.
  bool is_exact_;
  double cost_;
};

}  // namespace assay
