#include "explain/gradients.h"

#include <algorithm>
#include <map>

#include "base/lists.h"
#include "explain/rewrite.h"

namespace assay {
namespace {

// The loss is the square of one more operand.
Index add_idle_loss(Program& program, Index function, bool records) {
  std::vector<TensorType> types = program.functions[function].parameter_types();
  const auto seed = static_cast<ValueId>(types.size());
  types.push_back(program.functions[function].output_types().at(0));
  Builder loss(program, types);
  if (records) loss.add("call", consecutive(0, seed), {{"function", function}});
  return loss.finish_whole({loss.apply("mul", {seed, seed})});
}

ValueIds add_idle_gradient(Builder& builder, const Node& node, ValueIds operands, Index loss, Dtype dtype) {
  Indices wrt = node.attrs["wrt"].integers();
  ValueIds results{0};
  for (const Index position : wrt) results.push_back(operands[position]);
  wrt.push_back(std::ssize(operands));
  operands.push_back(builder.scalar(dtype, 1));
  results[0] = builder.apply("value_and_grad", operands, {{"function", loss}, {"wrt", wrt}});
  return results;
}

// By function and value of the primal, whether it depends on an operand that a gradient is taken by.
std::vector<std::vector<bool>> active_values(const Program& program, const Program& primal) {
  auto active = mapped(primal.functions, [](const Function& each) { return std::vector<bool>(each.values.size()); });
  for (std::size_t f = active.size(); f-- > 0;) {
    for (const Node& node : program.functions[f].nodes) {
      for (const Index position : node.kind == Node::value_and_grad ? node.attrs["wrt"].integers() : Indices())
        active[node.function()][position] = true;
    }
    const Function& function = primal.functions[f];
    for (const Node& node : function.nodes) {
      const bool is_stopped = node.op != nullptr && node.op->stops_gradient;
      if (is_stopped || std::ranges::none_of(node.in, [&](ValueId id) { return active[f][id]; })) continue;
      for (const ValueId id : node.out) active[f][id] = is_floating(function.values[id].dtype);
      for (std::size_t k = 0; node.calls_function() && k < node.in.size(); ++k) {
        const bool is_carried = node.kind == Node::loop && k < node.out.size();
        if (active[f][node.in[k]] || (is_carried && active[f][node.out[k]])) active[node.function()][k] = true;
      }
    }
  }
  return active;
}

// Nothing where none of the values is floating.
std::optional<ValueId> real_sum(Builder& builder, const ValueIds& values, bool has_gauge) {
  std::optional<ValueId> total;
  for (ValueId value : values) {
    if (!is_floating(builder.type(value).dtype)) continue;
    // No choice of signs or phases changes a modulus.
    value = builder.apply("sum", {has_gauge ? builder.apply("abs", {value}) : value});
    if (is_complex(builder.type(value).dtype)) value = builder.apply("real", {value});
    total = total ? builder.apply("add", {*total, value}) : value;
  }
  return total;
}

}  // namespace

Program with_idle_backward_passes(const Program& program, bool records) {
  Program result;
  Indices moved;
  for (const Function& function : program.functions) {
    std::map<Index, Index> losses;
    for (const Node& node : function.nodes) {
      if (node.kind == Node::value_and_grad && !losses.contains(node.function()))
        losses[node.function()] = add_idle_loss(result, moved[node.function()], records);
    }
    Builder builder(result, function.parameter_types());
    const auto step = [&](const Node& node, const ValueIds& operands) {
      Attrs attrs = node.attrs;
      if (node.calls_function()) attrs.set("function", moved[node.function()]);
      if (node.kind != Node::value_and_grad) return builder.add(node.name(), operands, attrs);
      if (!records) builder.add("call", operands, {{"function", moved[node.function()]}});
      return add_idle_gradient(builder, node, operands, losses.at(node.function()), function.values[node.out[0]].dtype);
    };
    const ValueIds values = copy_into(builder, function, consecutive(0, function.parameters), step);
    moved.push_back(builder.finish_whole(values_at(values, function.outputs)));
  }
  return result;
}

Pieces differentiated_ops(const Program& program, const Program& primal) {
  const std::vector<std::vector<bool>> active = active_values(program, primal);
  Pieces pieces;
  for (const Piece& piece :
       single_ops(primal, {OpKind::contraction, OpKind::movement, OpKind::factorisation, OpKind::elementwise})) {
    std::map<Indices, Piece> by_operands;
    for (const Piece::Site& site : piece.sites) {
      Indices wrt = counting(std::ssize(site.operands));
      std::erase_if(wrt, [&](Index k) { return !active[site.function][site.operands[k]]; });
      if (wrt.empty() || piece.op().op->stops_gradient) continue;
      Piece& own =
          by_operands.try_emplace(wrt, Piece{.body = piece.body, .is_final = piece.is_final, .wrt = wrt}).first->second;
      own.sites.push_back(site);
      own.count += site.count;
    }
    for (auto& [wrt, own] : by_operands) pieces.push_back(std::move(own));
  }
  return pieces;
}

std::optional<Piece> gradient_of(Piece piece) {
  const std::vector<TensorType> parameters = piece.body.parameter_types();
  if (piece.wrt.empty()) piece.wrt = counting(std::ssize(parameters));
  std::erase_if(piece.wrt, [&](Index k) { return !is_floating(parameters[k].dtype); });
  Program program;
  Builder loss(program, parameters);
  const ValueIds values = copy_into(
      loss, piece.body, consecutive(0, parameters.size()),
      [&](const Node& node, const ValueIds& operands) { return loss.add(node.name(), operands, node.attrs); });
  const std::optional<ValueId> total =
      real_sum(loss, values_at(values, piece.body.outputs), piece.op().op->gauge != nullptr);
  if (!total || piece.wrt.empty()) return std::nullopt;
  piece.body = program.functions[loss.finish({*total})];
  return piece;
}

Piece bare_gradient_of(Piece piece) {
  Program program;
  Builder loss(program, piece.body.parameter_types());
  const ValueId total = real_sum(loss, {piece.wrt.begin(), piece.wrt.end()}, false).value();
  piece.body = program.functions[loss.finish({total})];
  return piece;
}

}  // namespace assay
