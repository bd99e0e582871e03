#include "reference/evaluate.h"

#include <algorithm>
#include <stdexcept>

namespace assay {
namespace {

template <Real R>
struct Evaluation {
  const Plan& plan;
  Perturbation& perturbation;
  const Observer<R>& observer;

  [[nodiscard]] Array<R> constant(const Tensor& tensor) const { return to_array<R>(tensor); }

  [[nodiscard]] Arrays<R> apply(const Node& node, const Step& step, const Operands<R>& operands) const {
    Arrays<R> results = step.run(operands, perturbation);
    if (observer) observer(node, operands, results);
    return results;
  }

  [[nodiscard]] Arrays<R> differentiate(const Node& node, const Arrays<R>& operands) const {
    if constexpr (std::same_as<R, Wide>) {
      return value_and_gradient(plan, node, operands, perturbation, observer);
    } else {
      throw std::logic_error("the float64 tier cannot differentiate");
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

void validate_indices(const Program& program, const std::vector<Tensor>& inputs) {
  constexpr double most_work = 1e8;
  const auto takes_indices = [](const std::string& name) { return !op_named(name).auxiliary.empty(); };
  if (std::ranges::none_of(ops_used(program), takes_indices) || has_own_gradient(program) ||
      evaluation_work(program) > most_work)
    return;
  Perturbation none;
  evaluate<double>(Plan(program), to_arrays<double>(inputs), none);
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
