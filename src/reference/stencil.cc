#include "reference/stencil.h"

#include <algorithm>

#include "reference/evaluate.h"

namespace assay {
namespace {

void append(std::vector<WideComplex>& elements, const Array<Wide>& array) {
  std::visit([&](const auto& dense) { elements.insert(elements.end(), dense.data.begin(), dense.data.end()); }, array);
}

// A derivative at a −∞ mask is a limit. Its finite stand-in grows with each level, so it settles only if there is one.
void replace_masks(Array<Wide>& input, const Wide& stand_in) {
  if (auto* dense = std::get_if<Dense<Wide>>(&input)) std::ranges::replace(dense->data, Wide(-infinity), stand_in);
}

}  // namespace

Extent extent_of(const std::vector<Tensor>& tensors) {
  Extent extent;
  for (const Tensor& tensor : tensors) extent.include(tensor);
  return extent;
}

Extended largest_probe(const std::vector<std::optional<Tensor>>& probes) {
  Extended largest = 0;
  for (const auto& probe : probes) largest = std::max<Extended>(largest, probe ? largest_magnitude(*probe) : 0);
  return largest;
}

Extended probe_size(const Case& test, Check check) {
  const int order = direction_order(check);
  return (order > 0 ? std::pow(largest_probe(test.direction), order) : 1) *
         (is_gradient(check) ? largest_probe(test.cotangent) : 1);
}

Stencil::Stencil(Problem& problem, Check check, const std::vector<Tensor>& inputs, int step_bits,
                 Perturbation perturbation)
    : plan_(&problem.plan()),
      work_(problem.work()),
      outputs_(slots_of(problem.test(), check == Check::value ? check : Check::jvp)),
      scatters_losses_(perturbation.kind() == Perturbation::textbook && is_gradient(check) &&
                       problem.has_fusable_reduction()) {
  const Case& test = problem.test();
  for (const Tensor& input : inputs) inputs_.push_back(disturbed<Wide>(input, perturbation));
  for (std::size_t i = 0; direction_order(check) > 0 && i < test.direction.size(); ++i) {
    if (test.direction[i]) direction_.emplace_back(i, disturbed<Wide>(*test.direction[i], perturbation));
  }
  for (std::size_t i = 0; is_gradient(check) && i < test.cotangent.size(); ++i) {
    if (test.cotangent[i]) append(cotangent_, disturbed<Wide>(*test.cotangent[i], perturbation));
  }
  perturbation.start_remembering();
  perturbation_ = perturbation;

  Extent extent = extent_of(inputs);
  if (check != Check::value && problem.has_masked_output()) {
    for (Array<Wide>& input : inputs_) replace_masks(input, ldexp(Wide(-1), extent.bits_above() + step_bits));
  }
  const Extended longest = largest_probe(test.direction);
  step_ = ldexp(Wide(1), -step_bits - extent.bits_below());
  direction_step_ = ldexp(step_, longest > 0 ? -std::ilogb(longest) : 0);

  // The centre comes first, because the first evaluation fixes what the perturbation remembers.
  const auto measure = [&](const Node& /*node*/, const Operands<Wide>& /*operands*/, const Arrays<Wide>& results) {
    for (const Array<Wide>& result : results) extent.include(result);
  };
  centre_ = flattened(evaluate<Wide>(*plan_, inputs_, perturbation, measure));
  largest_value_ = extent.largest;
  if (!scatters_losses_) return;
  undisturbed_.start_remembering();
  Perturbation first = undisturbed_;
  evaluate(*plan_, inputs_, first);
}

Arrays<Wide> Stencil::inputs_at(int point) const {
  Arrays<Wide> moved = inputs_;
  if (point == stencil_centre) return moved;
  const Wide distance = direction_step_ * (point - stencil_centre);
  for (const auto& entry : direction_) {
    std::visit(
        [&]<class S>(Dense<S>& x) {
          const auto& v = std::get<Dense<S>>(entry.second);
          for (Index i = 0; i < x.size(); ++i) {
            // Adding a zero could turn -0 into +0, which is the other side of a branch cut.
            if (!is_zero(v[i])) x[i] += v[i] * distance;
          }
        },
        moved[entry.first]);
  }
  return moved;
}

std::vector<WideComplex> Stencil::outputs(Arrays<Wide> inputs) const {
  Perturbation same = perturbation_;
  if (!scatters_losses_) return flattened(evaluate(*plan_, std::move(inputs), same));
  // A fused backward pass may form one sum over the cotangent twice, as flash attention does. The two roundings differ
  // by a share of the terms, even where the sum itself cancels.
  std::vector<WideComplex> outputs = flattened(evaluate(*plan_, inputs, same));
  Perturbation none = undisturbed_;
  const std::vector<WideComplex> exact = flattened(evaluate(*plan_, std::move(inputs), none));
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Wide sign = same.random().sign();
    if (isfinite(outputs[i]) && isfinite(exact[i])) outputs[i] += (outputs[i] - exact[i]) * sign;
  }
  return outputs;
}

std::vector<WideComplex> Stencil::outputs_at(int point) const {
  return point == stencil_centre ? centre_ : outputs(inputs_at(point));
}

std::vector<WideComplex> Stencil::flattened(const Arrays<Wide>& outputs) const {
  std::vector<WideComplex> elements;
  elements.reserve(centre_.size());
  for (const Slot& slot : outputs_) append(elements, outputs[slot.position]);
  return elements;
}

}  // namespace assay
