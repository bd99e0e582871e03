#include "ops/families.h"
#include "ops/kernel.h"
#include "ops/rules.h"

namespace assay {
namespace {

class HoldingStep : public Step {
 public:
  explicit HoldingStep(Signature signature) : signature_(std::move(signature)) {}

  std::vector<Array<double>> run(const Operands<double>& operands, Perturbation& /*perturbation*/) const override {
    return {*operands[0]};
  }

  // Every point of a stencil gets the centre's value, so no difference passes through.
  std::vector<Array<Wide>> run(const Operands<Wide>& operands, Perturbation& perturbation) const override {
    std::vector<Array<Wide>> results{*operands[0]};
    std::visit(
        [&](auto& dense) {
          for (auto& x : dense.data) Perturbation::for_each_part(x, [&](Wide& part) { perturbation.hold(part); });
        },
        results[0]);
    return results;
  }

  std::vector<Array<double>> differentiate(const Operands<double>& /*operands*/, const Seeds& /*seeds*/,
                                           Perturbation& /*perturbation*/) const override {
    return {zeros_of(signature_.results[0])};
  }

  [[nodiscard]] AxisLabels axis_labels() const override {
    AxisLabels labels(signature_);
    labels.operands[0] = labels.results[0] = counting(signature_.results[0].rank());
    return labels;
  }

  std::vector<Indices> link(const std::vector<const Indices*>& operands, Groups& /*groups*/) const override {
    return {*operands[0]};
  }

 private:
  Signature signature_;
};

class HoldingKernel : public Kernel {
 public:
  [[nodiscard]] std::unique_ptr<Step> prepare(const Op& /*op*/, const Signature& signature) const override {
    return std::make_unique<HoldingStep>(signature);
  }
};

}  // namespace

Op stop_gradient_op() {
  return {.name = "stop_gradient",
          .aliases = {"detach"},
          .shape_rule = [](Signature& signature) { signature.results = signature.operands; },
          .rounding = Rounding::none,
          .stops_gradient = true,
          .access = always<Access::same_bytes>,
          .reference = std::make_shared<HoldingKernel>(),
          .examples = {{{{2, 3}}}}};
}

}  // namespace assay
