#include "reference/jumps.h"

#include <algorithm>
#include <cmath>
#include <ranges>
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

bool is_real(Dtype dtype) { return is_floating(dtype) && !is_complex(dtype); }

// The floats that are whole for any input.
std::set<ValueId> whole_floats_of(const Function& function) {
  std::set<ValueId> floats;
  const auto holds_whole = [&](ValueId id) { return is_whole(function.values[id].dtype) || floats.contains(id); };
  for (const Node& node : function.nodes) {
    if (node.calls_function() || !is_real(function.values[node.out[0]].dtype)) continue;
    if (node.kind == Node::constant
            ? has_whole_elements(*node.data)
            : makes_whole(node) || (preserves_whole(node) && std::ranges::all_of(node.in, holds_whole)))
      floats.insert(node.out[0]);
  }
  return floats;
}

// Whether it rounds to integers or to float8.
bool quantises(const Function& function, const Node& node) {
  const Dtype dtype = function.values[node.out[0]].dtype;
  return (makes_whole(node) && node.op->name != "sign") ||
         (node.op->name == "to" && (is_integer(dtype) || is_float8(dtype)));
}

// Ops that rank are left out, so that the disturbance still reorders their ties.
bool jumps_at_whole_numbers(const Function& function, const Node& node) {
  static const std::set<std::string_view> names{"eq", "ne", "lt", "le", "gt", "ge", "fmod", "frac", "remainder"};
  return makes_whole(node) || names.contains(node.op->name) ||
         (node.op->name == "to" && is_whole(function.values[node.out[0]].dtype));
}

}  // namespace

std::map<const Node*, JumpFeeder> jump_feeders(const Function& function) {
  const std::set<ValueId> whole_floats = whole_floats_of(function);
  std::set<ValueId> at_whole_jumps;
  std::set<ValueId> quantised;
  std::map<const Node*, JumpFeeder> feeders;
  for (const Node& node : function.nodes | std::views::reverse) {
    if (node.kind != Node::table_op) continue;
    if (jumps_at_whole_numbers(function, node)) at_whole_jumps.insert(node.in.begin(), node.in.end());
    if (quantises(function, node)) quantised.insert(node.in[0]);
    const ValueId result = node.out[0];
    const Dtype dtype = function.values[result].dtype;
    if (whole_floats.contains(result)) {
      if (!at_whole_jumps.contains(result)) continue;
      at_whole_jumps.insert(node.in.begin(), node.in.end());
      if (node.op->rounding != Rounding::none)
        feeders[&node] = {mixes_elements(*node.op) ? JumpFeeder::whole_sum : JumpFeeder::whole_element, dtype};
    } else if (quantised.contains(result) && is_real(dtype)) {
      // The last op that rounds takes the lean, so that the bound of a later `clamp` stays exact.
      if (node.op->rounding == Rounding::none) quantised.insert(node.in.begin(), node.in.end());
      if (node.op->rounding != Rounding::none) feeders[&node] = {JumpFeeder::fraction, dtype};
    }
  }
  return feeders;
}

}  // namespace assay
