#include "reference/whole_values.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <string_view>

namespace assay {
namespace {

bool is_whole(double x) { return x == std::floor(x); }

bool is_whole(Dtype dtype) { return is_integer(dtype) || dtype == Dtype::boolean; }

bool has_whole_elements(const Tensor& tensor) {
  for (Index i = 0; i < tensor.size(); ++i) {
    if (!is_whole(tensor.at(i).real())) return false;
  }
  return true;
}

bool makes_whole(const Node& node) {
  static const std::set<std::string_view> names{"ceil", "floor", "sign", "trunc"};
  return names.contains(node.op->name) || (node.op->name == "round" && node.attrs["decimals"].integer() == 0);
}

// Convolutions are left out, because Winograd's and Fourier's methods go through fractions.
bool preserves_whole(const Node& node) {
  static const std::set<std::string_view> names{
      "abs",    "add",    "amax",        "amin",  "clamp",     "clamp_max", "clamp_min", "cumprod",
      "cumsum", "einsum", "fmod",        "kron",  "index_add", "matmul",    "maximum",   "minimum",
      "mul",    "neg",    "scatter_add", "prod",  "relu",      "rsub",      "remainder", "square",
      "sub",    "sum",    "to",          "trace", "tensordot", "vecdot",    "where"};
  const Op& op = *node.op;
  const auto is_fraction = [&](const Attribute& each) {
    return each.kind == Attribute::number && !node.attrs[each.name].is_null() &&
           !is_whole(node.attrs[each.name].number());
  };
  return (names.contains(op.name) || (op.kind == OpKind::movement && op.rounding == Rounding::none)) &&
         std::ranges::none_of(op.attributes, is_fraction);
}

// Ops that rank are left out, so that the disturbance still reorders their ties.
bool jumps_at_whole_numbers(const Function& function, const Node& node) {
  static const std::set<std::string_view> names{"eq", "ne", "lt", "le", "gt", "ge", "fmod", "frac", "remainder"};
  return makes_whole(node) || names.contains(node.op->name) ||
         (node.op->name == "to" && is_whole(function.values[node.out[0]].dtype));
}

}  // namespace

std::vector<const Node*> nodes_to_keep_whole(const Function& function) {
  std::set<ValueId> whole_floats;
  const auto holds_whole = [&](ValueId id) { return is_whole(function.values[id].dtype) || whole_floats.contains(id); };
  std::set<ValueId> at_jumps;
  for (const Node& node : function.nodes) {
    if (node.calls_function()) continue;
    if (node.kind == Node::table_op && jumps_at_whole_numbers(function, node))
      at_jumps.insert(node.in.begin(), node.in.end());
    const Dtype dtype = function.values[node.out[0]].dtype;
    if (!is_floating(dtype) || is_complex(dtype)) continue;
    if (node.kind == Node::constant
            ? has_whole_elements(*node.data)
            : makes_whole(node) || (preserves_whole(node) && std::ranges::all_of(node.in, holds_whole)))
      whole_floats.insert(node.out[0]);
  }
  std::vector<const Node*> nodes;
  for (const Node& node : function.nodes) {
    if (node.kind == Node::table_op && whole_floats.contains(node.out[0]) && at_jumps.contains(node.out[0]))
      nodes.push_back(&node);
  }
  return nodes;
}

}  // namespace assay
