#include "reference/taped_derivatives.h"

#include <deque>
#include <stdexcept>

#include "base/parallel.h"
#include "ops/textbook.h"

namespace assay {
namespace {

struct Application;

// A value of the program, with its tangent or its cotangent.
struct Cell {
  Array<double> value;
  std::optional<Array<double>> derivative;
  bool varies = false;
  // Set until the value is computed.
  Application* source = nullptr;
};
using CellPointer = std::shared_ptr<Cell>;
using Cells = std::vector<CellPointer>;

struct Application {
  const Node* node;
  const Step* step;
  Cells operands;
  Cells results;
  // The value and the derivative each get a copy. If they drew apart, a factorisation could take two different gauges.
  Perturbation perturbation;
  const JumpFeeder* jump_feeder = nullptr;

  [[nodiscard]] Operands<double> values() const {
    return mapped(operands, [](const CellPointer& cell) -> const Array<double>* { return &cell->value; });
  }
  [[nodiscard]] std::vector<bool> varying() const { return mapped(operands, &Cell::varies); }
  [[nodiscard]] Arrays<double> derivatives(const Seeds& seeds) const {
    Perturbation same = perturbation;
    return step->differentiate(values(), seeds, same);
  }
};

Cells cells_of(Arrays<double> arrays) {
  return mapped(arrays, [](Array<double>& array) { return std::make_shared<Cell>(Cell{std::move(array)}); });
}

Operands<double> derivatives_of(const Cells& cells) {
  return mapped(cells, [](const CellPointer& cell) -> const Array<double>* {
    return cell->derivative ? &*cell->derivative : nullptr;
  });
}

void add_derivative(Cell& cell, Array<double> more) {
  if (!cell.derivative) return void(cell.derivative = std::move(more));
  const std::span<double> total = parts_of(*cell.derivative);
  const std::span<const double> terms = parts_of(more);
  for_each_block(std::ssize(total), usual_block, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) total[i] += terms[i];
  });
}

// What the policies of `walk` for both directions share. They disturb derivatives as the wide tier's replays do.
class Differentiation {
 public:
  Differentiation(const Plan& plan, Perturbation& perturbation) : plan_(&plan), perturbation_(&perturbation) {}

  static CellPointer constant(const Tensor& tensor) { return std::make_shared<Cell>(Cell{to_array<double>(tensor)}); }
  static Cells differentiate(const Node& /*node*/, const Cells& /*operands*/) {
    throw std::logic_error("the fast tier cannot differentiate a gradient");
  }

  // Computes the cell's value, if that was put off.
  static void evaluate(const Cell& cell) {
    if (cell.source == nullptr) return;
    const Application& application = *cell.source;
    Perturbation same = application.perturbation;
    Arrays<double> values = application.jump_feeder != nullptr
                                ? application.jump_feeder->run(*application.step, application.values(), same)
                                : application.step->run(application.values(), same);
    for (std::size_t k = 0; k < values.size(); ++k) {
      application.results[k]->value = std::move(values[k]);
      application.results[k]->source = nullptr;
    }
  }

 protected:
  // Fills in the application, and puts off computing its results.
  void start(Application& application, const std::vector<const CellPointer*>& operands) const {
    for (const CellPointer* operand : operands) evaluate(*application.operands.emplace_back(*operand));
    application.perturbation = perturbation_->for_task(perturbation_->random().bits());
    application.jump_feeder = plan_->jump_feeder(*application.node, *perturbation_);
    const bool varies = std::ranges::any_of(application.operands, &Cell::varies);
    for (const ValueId id : application.node->out) {
      const bool is_floating_result = is_floating(plan_->type_of(*application.node, id).dtype);
      application.results.push_back(
          std::make_shared<Cell>(Cell{.varies = varies && is_floating_result, .source = &application}));
    }
  }

  [[nodiscard]] bool follows_textbook(const Application& application) const {
    return perturbation_->kind() == Perturbation::textbook && rule_rounds(*application.node->op);
  }

  void disturb_at_operand(const Application& application, Array<double>& derivative) const {
    if (follows_textbook(application)) jitter_array(derivative, plan_->epsilon_of(*application.node), *perturbation_);
  }

  void disturb_at_result(const Application& application, std::size_t k) const {
    const Op& op = *application.node->op;
    Cell& result = *application.results[k];
    if (!result.derivative) return;
    Array<double>& derivative = *result.derivative;
    const double bound = epsilon(plan_->type_of(*application.node, application.node->out[k]).dtype);
    if (follows_textbook(application) && op.textbook.use_of_result == Textbook::subtracts) {
      evaluate(result);
      const Index terms = mixes_elements(op) ? size_of(application.operands[0]->value) : 1;
      std::visit(
          [&](auto& dense) {
            for (Index i = 0; i < dense.size(); ++i)
              perturbation_->jitter(dense[i],
                                    stretch_of_result(op, bound, std::abs(extended_at(result.value, i)), terms));
          },
          derivative);
    } else if (follows_textbook(application) ||
               (perturbation_->kind() == Perturbation::spread && op.rounding != Rounding::none)) {
      jitter_array(derivative, bound, *perturbation_);
    }
  }

 private:
  const Plan* plan_;
  Perturbation* perturbation_;
};

class Forwards : public Differentiation {
 public:
  using Differentiation::Differentiation;

  [[nodiscard]] Cells apply(const Node& node, const Step& step, const std::vector<const CellPointer*>& operands) const {
    Application application{&node, &step};
    start(application, operands);
    evaluate(*application.results[0]);
    if (std::ranges::none_of(application.results, &Cell::varies)) return application.results;
    Seeds seeds{Seeds::forward, derivatives_of(application.operands), application.varying()};
    std::deque<Array<double>> rounded;
    for (const Array<double>*& tangent : seeds.arrays) {
      if (tangent == nullptr || !follows_textbook(application)) continue;
      disturb_at_operand(application, rounded.emplace_back(*tangent));
      tangent = &rounded.back();
    }
    Arrays<double> tangents = application.derivatives(seeds);
    for (std::size_t k = 0; k < tangents.size(); ++k) {
      if (application.results[k]->varies) application.results[k]->derivative = std::move(tangents[k]);
      disturb_at_result(application, k);
    }
    return application.results;
  }
};

// It computes a value only when a later op reads it, so the last op of a program runs backwards alone.
class Backwards : public Differentiation {
 public:
  using Differentiation::Differentiation;

  Cells apply(const Node& node, const Step& step, const std::vector<const CellPointer*>& operands) {
    start(applications_.emplace_back(Application{&node, &step}), operands);
    Cells results = applications_.back().results;
    if (std::ranges::any_of(results, &Cell::varies)) return results;
    evaluate(*results[0]);
    applications_.pop_back();
    return results;
  }

  // Carries the cotangents back to the inputs, and frees each value on the way.
  void sweep() {
    for (; !applications_.empty(); applications_.pop_back()) {
      const Application& application = applications_.back();
      if (std::ranges::none_of(application.results,
                               [](const CellPointer& cell) { return cell->derivative.has_value(); }))
        continue;
      for (std::size_t k = 0; k < application.results.size(); ++k) {
        disturb_at_result(application, k);
        application.results[k]->value = {};
      }
      const Seeds seeds{Seeds::backward, derivatives_of(application.results), application.varying()};
      Arrays<double> gradients = application.derivatives(seeds);
      for (std::size_t k = 0; k < gradients.size(); ++k) {
        if (!seeds.varies[k]) continue;
        disturb_at_operand(application, gradients[k]);
        add_derivative(*application.operands[k], std::move(gradients[k]));
      }
    }
  }

 private:
  std::deque<Application> applications_;
};

Array<double> taken_derivative(Cell& cell, const TensorType& type) {
  return cell.derivative ? std::move(*cell.derivative) : zeros_of(type);
}

}  // namespace

Arrays<double> taped_jvp(const Plan& plan, Arrays<double> inputs, Probes direction, Perturbation& perturbation) {
  Cells cells = cells_of(std::move(inputs));
  for (std::size_t k = 0; k < direction.size(); ++k) {
    cells[k]->varies = direction[k].has_value();
    cells[k]->derivative = std::move(direction[k]);
  }
  Forwards forwards(plan, perturbation);
  const Cells outputs = walk(plan, plan.entry(), std::move(cells), forwards);
  const std::vector<TensorType> types = plan.program().entry().output_types();
  Arrays<double> tangents;
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    // Two outputs can be one value.
    Cell copy = outputs[k].use_count() > 1 ? *outputs[k] : std::move(*outputs[k]);
    tangents.push_back(taken_derivative(copy, types[k]));
  }
  return tangents;
}

Arrays<double> taped_vjp(const Plan& plan, Arrays<double> inputs, const std::vector<bool>& varies, Probes cotangent,
                         Perturbation& perturbation) {
  const Cells cells = cells_of(std::move(inputs));
  for (std::size_t k = 0; k < varies.size(); ++k) cells[k]->varies = varies[k];
  Backwards backwards(plan, perturbation);
  Cells outputs = walk(plan, plan.entry(), cells, backwards);
  for (std::size_t k = 0; k < cotangent.size(); ++k) {
    if (std::optional<Array<double>>& given = cotangent[k]; given && outputs[k]->varies)
      add_derivative(*outputs[k], std::move(*given));
  }
  outputs.clear();
  backwards.sweep();
  Arrays<double> gradients(cells.size());
  for (std::size_t k = 0; k < cells.size(); ++k) {
    if (cells[k]->varies) gradients[k] = taken_derivative(*cells[k], plan.program().entry().values[k]);
  }
  return gradients;
}

Arrays<double> taped_value_and_gradient(const Plan& plan, const Node& node, Arrays<double> operands,
                                        Perturbation& perturbation) {
  const Cells cells = cells_of(std::move(operands));
  const Indices wrt = node.attrs["wrt"].integers();
  for (const Index position : wrt) cells[position]->varies = true;
  Backwards backwards(plan, perturbation);
  const CellPointer loss = walk(plan, node.function(), cells, backwards)[0];
  Backwards::evaluate(*loss);
  Arrays<double> results{loss->value};
  Array<double> one = zeros_of(plan.type_of(node, node.out[0]));
  parts_of(one)[0] = 1;
  if (loss->varies) add_derivative(*loss, std::move(one));
  backwards.sweep();
  for (const Index position : wrt) {
    const TensorType& type = plan.type_of(node, node.in[position]);
    Cell copy{.derivative = cells[position]->derivative};
    std::visit([&](auto& gradient) { perturbation.round_all(gradient, type.dtype); },
               results.emplace_back(taken_derivative(copy, type)));
  }
  return results;
}

}  // namespace assay
