#include "ops/movement.h"

#include <algorithm>

namespace assay {
namespace {

class MovementStep : public Step {
 public:
  MovementStep(const Signature& signature, const Indices& sources) : result_(signature.results[0]) {
    Indices starts{0};
    for (const TensorType& operand : signature.operands) starts.push_back(starts.back() + element_count(operand.shape));
    for (Index i = 0; i < std::ssize(sources); ++i) {
      if (sources[i] == zero_fill) continue;
      const Index operand = std::ranges::upper_bound(starts, sources[i]) - starts.begin() - 1;
      moves_.push_back({operand, sources[i] - starts[operand], i});
    }
  }

  std::vector<Array<double>> run(const Operands<double>& operands, Perturbation& /*perturbation*/) const override {
    return compute(operands);
  }

  std::vector<Array<Wide>> run(const Operands<Wide>& operands, Perturbation& /*perturbation*/) const override {
    return compute(operands);
  }

  std::vector<Indices> link(const std::vector<const Indices*>& operands, Groups& /*groups*/) const override {
    Indices result(element_count(result_.shape), Groups::none);
    for (const Move& move : moves_) result[move.to] = (*operands[move.operand])[move.from];
    return {std::move(result)};
  }

 private:
  struct Move {
    Index operand;
    Index from;
    Index to;
  };

  template <Real R>
  std::vector<Array<R>> compute(const Operands<R>& operands) const {
    std::vector<Array<R>> results;
    std::visit(
        [&]<class S>(const Dense<S>& /*first*/) {
          Dense<S> result(result_.shape);
          for (const Move& move : moves_) result[move.to] = std::get<Dense<S>>(*operands[move.operand])[move.from];
          results.emplace_back(std::move(result));
        },
        *operands[0]);
    return results;
  }

  TensorType result_;
  std::vector<Move> moves_;
};

class MovementKernel : public Kernel {
 public:
  explicit MovementKernel(Sources sources) : sources_(sources) {}

  [[nodiscard]] std::unique_ptr<Step> prepare(const Op& /*op*/, const Signature& signature) const override {
    return std::make_unique<MovementStep>(signature, sources_(signature));
  }

 private:
  Sources sources_;
};

}  // namespace

Op movement_op(Op op, Sources sources) {
  op.accepts = Accepts::everything;
  op.rounding = Rounding::none;
  op.reference = std::make_shared<MovementKernel>(sources);
  return op;
}

}  // namespace assay
