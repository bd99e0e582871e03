#include "explain/unit.h"

#include "base/lists.h"
#include "explain/rewrite.h"

namespace assay {
namespace {

TensorType unit_type(TensorType type) {
  std::ranges::fill(type.shape, 1);
  return type;
}

// Most ops are defined at 3/4, and 0 is the only index.
Tensor unit_tensor(const Tensor& tensor) {
  if (tensor.size() == 1) return tensor;
  return {unit_type(tensor.type()), std::vector<double>{is_floating(tensor.dtype()) ? 0.75 : 0}};
}

Attrs unit_attrs(const Function& function, const Node& node) {
  Attrs attrs = node.attrs;
  if (node.kind != Node::table_op) return attrs;
  if (attrs.contains("shape")) attrs.set("shape", unit_type(function.values[node.out[0]]).shape);
  if (attrs.contains("normalized_shape"))
    attrs.set("normalized_shape", Indices(attrs["normalized_shape"].integers().size(), 1));
  for (const auto& [name, value] : {std::pair{"start", 0}, {"end", 1}, {"length", 1}, {"step", 1}, {"k", 1}}) {
    if (attrs.contains(name)) attrs.set(name, value);
  }
  return attrs;
}

// An op such as `cat` makes longer axes of its own, and `squeeze` drops more than it did.
ValueId cut_down(Builder& builder, ValueId value, const Shape& wanted) {
  const Shape shape = builder.type(value).shape;
  for (Index axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] > 1) value = builder.apply("narrow", {value}, {{"dim", axis}, {"start", 0}, {"length", 1}});
  }
  return builder.type(value).shape == wanted ? value : builder.apply("reshape", {value}, {{"shape", wanted}});
}

void add_unit_function(Function function, Program& program) {
  for (Node& node : function.nodes) {
    if (node.kind == Node::constant) node.data = std::make_shared<const Tensor>(unit_tensor(*node.data));
  }
  Builder builder(program, mapped(function.parameter_types(), unit_type));
  const auto step = [&](const Node& node, const ValueIds& operands) {
    ValueIds results = builder.add(node.name(), operands, unit_attrs(function, node));
    for (std::size_t k = 0; k < results.size(); ++k)
      results[k] = cut_down(builder, results[k], unit_type(function.values[node.out[k]]).shape);
    return results;
  };
  builder.finish(values_at(copy_into(builder, function, consecutive(0, function.parameters), step), function.outputs));
}

}  // namespace

Case on_single_elements(Case test) {
  for (Function& function : std::exchange(test.program.functions, {}))
    add_unit_function(std::move(function), test.program);
  test.inputs = mapped(test.inputs, unit_tensor);
  test.direction = test.cotangent = {};
  return test;
}

Piece on_single_elements(Piece piece) {
  Program program;
  add_unit_function(piece.body, program);
  piece.body = program.entry();
  piece.samples = {mapped(piece.samples.at(0), unit_tensor)};
  return piece;
}

}  // namespace assay
