#include "program/expansion.h"

#include "base/lists.h"
#include "ops/composite.h"
#include "program/builder.h"

namespace assay {
namespace {

ValueIds add_expanded(Builder& builder, const Op& op, ValueIds operands, const Attrs& attrs,
                      const std::function<bool(const Op&)>& is_replaced) {
  if (op.expand == nullptr || !is_replaced(op)) return builder.add(op.name, std::move(operands), attrs);
  const Signature signature = resolve(op, mapped(operands, [&](ValueId id) { return builder.type(id); }), attrs);
  const Expansion expansion = expansion_of(op, signature);
  ValueIds values = builder.converted(std::move(operands), signature.operands);
  const auto values_at = [&](const Indices& ids) { return mapped(ids, [&](Index id) { return values[id]; }); };
  for (const Expansion::Part& part : expansion.parts) {
    values.push_back(part.op == nullptr
                         ? builder.constant(part.constant)
                         : add_expanded(builder, *part.op, values_at(part.in), part.attrs, is_replaced)[part.result]);
  }
  return values_at(expansion.results);
}

}  // namespace

Program expanded(const Program& program, const std::function<bool(const Op&)>& is_replaced) {
  Program result;
  for (const Function& function : program.functions) {
    Builder builder(result, function.parameter_types());
    ValueIds renamed(function.values.size());
    for (ValueId id = 0; id < function.parameters; ++id) renamed[id] = id;
    const auto new_ids = [&](const ValueIds& ids) { return mapped(ids, [&](ValueId id) { return renamed[id]; }); };
    for (const Node& node : function.nodes) {
      const ValueIds results = node.kind == Node::constant ? ValueIds{builder.constant(*node.data, node.is_number)}
                               : node.kind == Node::table_op
                                   ? add_expanded(builder, *node.op, new_ids(node.in), node.attrs, is_replaced)
                                   : builder.add(node.name(), new_ids(node.in), node.attrs);
      for (std::size_t k = 0; k < results.size(); ++k) renamed[node.out[k]] = results[k];
    }
    // An experiment on speed calls functions whose results nothing reads.
    const bool has_unread = std::ranges::any_of(function.nodes, &Node::calls_function) &&
                            pruned(function).nodes.size() < function.nodes.size();
    if (has_unread) {
      builder.finish_whole(new_ids(function.outputs));
    } else {
      builder.finish(new_ids(function.outputs));
    }
  }
  return result;
}

}  // namespace assay
