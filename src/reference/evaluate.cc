#include "reference/evaluate.h"

#include <algorithm>

#include "ops/textbook.h"
#include "program/expansion.h"
#include "reference/taped_derivatives.h"

namespace assay {
namespace {

// Derivative rules round too. Each use of an operand gets its own error, so that paths which should cancel do not.
void stretch_operand(Array<Wide>& operand, const Op& op, double bound, Perturbation& perturbation) {
  std::visit(
      [&]<class S>(Dense<S>& dense) {
        for (S& x : dense.data) {
          perturbation.stretch(x, bound);
          if (op.textbook.use_of_result != Textbook::divides) continue;
          // Dividing the result by x leaves terms of the size y / x² where a higher derivative should have none.
          const S offset = perturbation.offset(x);
          const S centre = x - offset;
          const bool divides = perturbation.remember(isfinite(centre) && !is_zero(centre) ? 1 : 0) != 0;
          const S slip = perturbation.slip(divides ? S(offset / centre) : S(), {0, 0, bound, 2 * bound});
          if (divides) x += centre * slip;
        }
      },
      operand);
}

void stretch_result(Array<Wide>& result, const Op& op, double bound, Index terms, Perturbation& perturbation) {
  std::visit(
      [&](auto& dense) {
        for (auto& y : dense.data) {
          const Extended reach = stretch_of_result(op, bound, std::abs(to_extended(y)), terms);
          perturbation.stretch(y, static_cast<double>(perturbation.remember(reach)));
          // With p = exp(x − y), the next derivative is p − p².
          if (op.textbook.use_of_result == Textbook::subtracts)
            y += perturbation.slip(perturbation.offset(y), {0, 0, reach, reach});
        }
      },
      result);
}

Arrays<Wide> run_by_textbook(const Plan& plan, const Node& node, const Step& step, const Operands<Wide>& operands,
                             Perturbation& perturbation) {
  const double bound = plan.epsilon_of(node);
  Arrays<Wide> stretched;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    stretched.push_back(*operands[k]);
    if (is_floating(plan.type_of(node, node.in[k]).dtype)) stretch_operand(stretched[k], *node.op, bound, perturbation);
  }
  Arrays<Wide> results = step.run(pointers_to(stretched), perturbation);
  const Index terms = mixes_elements(*node.op) ? std::max<Index>(size_of(*operands[0]), 1) : 1;
  for (Array<Wide>& result : results) stretch_result(result, *node.op, bound, terms, perturbation);
  return results;
}

template <Real R>
struct Evaluation {
  const Plan& plan;
  Perturbation& perturbation;
  const Observer<R>& observer;

  [[nodiscard]] Array<R> constant(const Tensor& tensor) const { return to_array<R>(tensor); }

  [[nodiscard]] Arrays<R> apply(const Node& node, const Step& step, const Operands<R>& operands) const {
    if constexpr (std::same_as<R, Wide>) {
      if (perturbation.kind() == Perturbation::textbook && rule_rounds(*node.op))
        return run_by_textbook(plan, node, step, operands, perturbation);
    }
    const JumpFeeder* feeder = plan.jump_feeder(node, perturbation);
    Arrays<R> results = within(node.op->name, [&] {
      return feeder != nullptr ? feeder->run(step, operands, perturbation) : step.run(operands, perturbation);
    });
    if (observer) observer(node, operands, results);
    return results;
  }

  [[nodiscard]] Arrays<R> differentiate(const Node& node, Arrays<R>&& operands) const {
    if constexpr (std::same_as<R, Wide>) {
      return value_and_gradient(plan, node, operands, perturbation, observer);
    } else {
      return taped_value_and_gradient(plan, node, std::move(operands), perturbation);
    }
  }
};

template <Real R>
Arrays<R> call(const Plan& plan, Index function, Arrays<R> operands, Perturbation& perturbation,
               const Observer<R>& observer) {
  Evaluation<R> evaluation{plan, perturbation, observer};
  return walk(plan, function, std::move(operands), evaluation);
}

}  // namespace

template <Real R>
Arrays<R> evaluate(const Plan& plan, Arrays<R> inputs, Perturbation& perturbation, const Observer<R>& observer) {
  return call(plan, plan.entry(), std::move(inputs), perturbation, observer);
}

template Arrays<double> evaluate(const Plan&, Arrays<double>, Perturbation&, const Observer<double>&);
template Arrays<Wide> evaluate(const Plan&, Arrays<Wide>, Perturbation&, const Observer<Wide>&);

Arrays<Wide> value_and_gradient(const Plan& plan, const Node& node, const Arrays<Wide>& operands,
                                Perturbation& perturbation, const Observer<Wide>& observer) {
  perturbation.start_remembering();
  const Perturbation before = perturbation;
  Arrays<Wide> results = call(plan, node.function(), operands, perturbation, observer);

  // The gradient must be good to the caller's precision, since the caller may differentiate it again.
  const int step_bits = Precision::bits() / 2 + 8;
  const Precision raised(Precision::bits() + step_bits);
  const Wide step = ldexp(Wide(1), -step_bits);
  const auto slope = [&](Index position, Index element, const WideComplex& by) {
    Wide difference;
    for (const double side : {1.0, -1.0}) {
      Arrays<Wide> moved = operands;
      nudge(moved[position], element, by * Wide(side));
      Perturbation same = before;
      difference += side * element_as<Wide>(call<Wide>(plan, node.function(), std::move(moved), same, {})[0], 0);
    }
    return difference / (2 * step);
  };
  for (const Index position : node.attrs["wrt"].integers()) {
    const Dtype dtype = plan.program().functions[node.function()].values[position].dtype;
    Array<Wide> gradient = operands[position];
    std::visit(
        [&]<class S>(Dense<S>& dense) {
          for (Index i = 0; i < dense.size(); ++i) {
            dense[i] = from_parts<S>(slope(position, i, step), Real<S> ? Wide() : slope(position, i, {0, step}));
            perturbation.round(dense[i], dtype);
          }
        },
        gradient);
    results.push_back(std::move(gradient));
  }
  return results;
}

template <Real R>
Array<R> disturbed(const Tensor& tensor, Perturbation& perturbation) {
  Array<R> array = to_array<R>(tensor);
  if (perturbation.kind() != Perturbation::spread && perturbation.kind() != Perturbation::range) return array;
  if constexpr (std::same_as<R, double>) {
    if (perturbation.kind() == Perturbation::spread) {
      jitter_array(array, epsilon(tensor.dtype()), perturbation);
      return array;
    }
  }
  std::visit(
      [&](auto& dense) {
        for (auto& x : dense.data) perturbation.load(x, tensor.dtype());
      },
      array);
  return array;
}

template Array<double> disturbed(const Tensor&, Perturbation&);
template Array<Wide> disturbed(const Tensor&, Perturbation&);

void validate_indices(const Program& program, const std::vector<Tensor>& inputs) {
  constexpr double most_work = 1e8;
  if (!uses_op(program, [](const Op& op) { return !op.roles.empty(); }) || has_own_gradient(program) ||
      evaluation_work(program) > most_work)
    return;
  Perturbation none;
  evaluate<double>(Plan(expanded(program)), to_arrays<double>(inputs), none);
}

double evaluation_work(const Program& program) {
  // What it takes to start an op, whatever its size.
  constexpr double overhead = 10;
  std::vector<double> works;
  for (const Function& function : program.functions) {
    double work = overhead;
    for (const Node& node : function.nodes) {
      if (node.kind == Node::table_op) work += overhead + cost_of(*node.op, function.signature_of(node));
      if (!node.calls_function()) continue;
      double calls = node.kind == Node::loop ? node.attrs["count"].number() : 1;
      for (std::size_t k = 1; node.kind == Node::value_and_grad && k < node.out.size(); ++k) {
        const TensorType& gradient = function.values[node.out[k]];
        calls += static_cast<double>(element_count(gradient.shape)) * (is_complex(gradient.dtype) ? 4 : 2);
      }
      work += calls * works[node.function()];
    }
    works.push_back(work);
  }
  return works.back();
}

bool has_own_gradient(const Program& program) {
  return std::ranges::any_of(program.functions, [](const Function& function) {
    return std::ranges::count(function.nodes, Node::value_and_grad, &Node::kind) > 0;
  });
}

}  // namespace assay
