#pragma once

#include <map>
#include <memory>
#include <vector>

#include "base/lists.h"
#include "ops/kernel.h"
#include "program/program.h"
#include "reference/jumps.h"

namespace assay {

// A program with each op's reference prepared for its shapes. The program must outlive it, and have no composite op.
class Plan {
 public:
  explicit Plan(const Program& program) : program_(&program) {
    for (const Function& function : program.functions) {
      auto& steps = steps_.emplace_back();
      for (const Node& node : function.nodes) {
        const bool is_op = node.kind == Node::table_op;
        steps.push_back(is_op ? node.op->reference->prepare(*node.op, function.signature_of(node)) : nullptr);
        functions_[&node] = &function;
      }
      jump_feeders_.merge(jump_feeders(function));
      std::vector<std::size_t>& last = last_uses_.emplace_back(function.values.size(), function.nodes.size());
      for (std::size_t position = 0; position < function.nodes.size(); ++position) {
        for (const ValueId id : function.nodes[position].in) last[id] = position;
      }
      for (const ValueId id : function.outputs) last[id] = function.nodes.size();
    }
  }

  [[nodiscard]] const Program& program() const { return *program_; }
  [[nodiscard]] Index entry() const { return std::ssize(steps_) - 1; }
  [[nodiscard]] const Step& step(Index function, std::size_t node) const { return *steps_[function][node]; }
  // The type of a value in the function that holds the node.
  [[nodiscard]] const TensorType& type_of(const Node& node, ValueId value) const {
    return functions_.at(&node)->values[value];
  }
  // The epsilon of the node's first result.
  [[nodiscard]] double epsilon_of(const Node& node) const { return epsilon(type_of(node, node.out[0]).dtype); }
  // Null unless that replay must run the node through it.
  [[nodiscard]] const JumpFeeder* jump_feeder(const Node& node, const Perturbation& perturbation) const {
    const auto found = jump_feeders_.find(&node);
    return perturbation.kind() == Perturbation::spread && found != jump_feeders_.end() ? &found->second : nullptr;
  }
  [[nodiscard]] bool is_last_use(Index function, std::size_t node, ValueId value) const {
    return last_uses_[function][value] == node;
  }

 private:
  const Program* program_;
  std::vector<std::vector<std::unique_ptr<Step>>> steps_;
  std::map<const Node*, const Function*> functions_;
  std::map<const Node*, JumpFeeder> jump_feeders_;
  // For each value of each function, the position of the last node that reads it.
  std::vector<std::vector<std::size_t>> last_uses_;
};

// Runs a function's calls and loops. The policy says what a value is, through `constant`, `apply` and `differentiate`.
template <class Value, class Policy>
std::vector<Value> walk(const Plan& plan, Index index, std::vector<Value> values, Policy& policy) {
  const Function& function = plan.program().functions[index];
  values.resize(function.values.size());
  const auto copies = [&](const ValueIds& ids) { return mapped(ids, [&](ValueId id) { return values[id]; }); };
  for (std::size_t position = 0; position < function.nodes.size(); ++position) {
    const Node& node = function.nodes[position];
    std::vector<Value> results;
    if (node.kind == Node::table_op) {
      const auto operands = mapped(node.in, [&](ValueId id) -> const Value* { return &values[id]; });
      results = policy.apply(node, plan.step(index, position), operands);
    } else if (node.kind == Node::constant) {
      results.push_back(policy.constant(*node.data));
    } else if (node.kind == Node::call) {
      results = walk(plan, node.function(), copies(node.in), policy);
    } else if (node.kind == Node::loop) {
      results = copies(node.in);
      for (Index turn = node.attrs["count"].integer(); turn > 0; --turn) {
        std::ranges::move(walk(plan, node.function(), results, policy), results.begin());
      }
    } else {
      results = policy.differentiate(node, copies(node.in));
    }
    for (std::size_t k = 0; k < node.out.size(); ++k) values[node.out[k]] = std::move(results[k]);
    for (const ValueId id : node.in) {
      if (plan.is_last_use(index, position, id)) values[id] = Value();
    }
  }
  std::vector<Value> outputs;
  for (const ValueId id : function.outputs)
    outputs.push_back(std::ranges::count(function.outputs, id) > 1 ? Value(values[id]) : std::move(values[id]));
  return outputs;
}

}  // namespace assay
