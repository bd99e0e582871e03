#include "bench/demand.h"

#include <algorithm>
#include <set>

namespace assay {
namespace {

double bytes_of(const TensorType& type) {
  return static_cast<double>(element_count(type.shape)) * static_cast<double>(byte_size(type.dtype));
}

double flops_of(const Op& op, const Signature& signature) {
  const TensorType& first = signature.operands[0];
  const double multiply_adds = op.least_work != nullptr ? op.least_work(signature) : 0;
  // 16-bit types count as no work, since matrix units can beat the vector rate that the limit is measured with.
  if (!is_floating(first.dtype) || is_half(first.dtype)) return 0;
  // A complex product can be done in three real ones.
  return multiply_adds * (is_complex(first.dtype) ? 6 : 2) * (real_dtype(first.dtype) == Dtype::float32 ? 0.5 : 1);
}

// By value, the first one of a chain of ops that `follows` accepts.
template <class Follows>
Indices sources_of(const Function& function, Follows follows) {
  Indices sources = counting(std::ssize(function.values));
  for (const Node& node : function.nodes) {
    if (node.kind == Node::table_op && follows(node)) sources[node.out[0]] = sources[node.in[0]];
  }
  return sources;
}

// A compiler computes what a loop's turns have in common only once.
double flops_of(const Program& program, const Function& function, const std::vector<double>& of_earlier,
                std::size_t changing_parameters) {
  std::vector<bool> changes(function.values.size());
  std::fill_n(changes.begin(), changing_parameters, true);
  const Indices sources =
      sources_of(function, [&](const Node& node) { return function.access_of(node) >= Access::view; });
  double total = 0;
  for (const Node& node : function.nodes) {
    if (std::ranges::none_of(node.in, [&](ValueId id) { return changes[id]; })) continue;
    for (const ValueId id : node.out) changes[id] = true;
    if (node.kind == Node::table_op) {
      // The product of a tensor with itself may be symmetric, and take half the work.
      std::set<Index> distinct;
      for (const ValueId id : node.in) distinct.insert(sources[id]);
      total += flops_of(*node.op, function.signature_of(node)) / (distinct.size() < node.in.size() ? 2 : 1);
    }
    if (node.kind == Node::call) total += of_earlier[node.function()];
    if (node.kind == Node::value_and_grad) total += 2 * of_earlier[node.function()];
    if (node.kind == Node::loop) {
      total += node.attrs["count"].number() *
               flops_of(program, program.functions[node.function()], of_earlier, node.out.size());
    }
  }
  return total;
}

// Only `steps` and `elements` are set.
Demand traffic_of(const Program& program) {
  std::vector<Demand> totals;
  for (const Function& function : program.functions) {
    Demand own;
    for (const Node& node : function.nodes) {
      if (node.calls_function()) {
        const double times = node.kind == Node::loop ? node.attrs["count"].number() : 1;
        own.steps += times * totals[node.function()].steps;
        own.elements += times * totals[node.function()].elements;
      }
      if (node.kind != Node::table_op) continue;
      own.steps += std::max(1.0, static_cast<double>(node.in.size()) - 1);
      for (const ValueIds& ids : {node.in, node.out}) {
        for (const ValueId id : ids) own.elements += static_cast<double>(element_count(function.values[id].shape));
      }
    }
    totals.push_back(own);
  }
  return totals.back();
}

bool takes_parts(const Function& function) {
  return std::ranges::any_of(function.nodes,
                             [&](const Node& node) { return function.access_of(node) == Access::part; });
}

}  // namespace

Demand demand_of(const Program& program) {
  std::vector<double> flops;
  flops.reserve(program.functions.size());
  for (const Function& function : program.functions)
    flops.push_back(flops_of(program, function, flops, function.parameters));
  const Function& entry = program.entry();
  const Indices sources =
      sources_of(entry, [&](const Node& node) { return entry.access_of(node) == Access::same_bytes; });
  std::set<Index> moved;
  for (const ValueId id : entry.outputs) {
    if (sources[id] >= entry.parameters) moved.insert(sources[id]);
  }
  const bool reads_whole = std::ranges::none_of(program.functions, takes_parts);
  for (const Node& node : entry.nodes) {
    if (!reads_whole || node.kind != Node::table_op || entry.access_of(node) == Access::same_bytes) continue;
    for (const ValueId id : node.in) {
      if (sources[id] < entry.parameters) moved.insert(sources[id]);
    }
  }
  Demand demand = traffic_of(program);
  demand.flops = flops.back();
  for (const Index id : moved) demand.bytes += bytes_of(entry.values[id]);
  return demand;
}

double footprint_of(const Program& program) {
  double bytes = 0;
  for (const auto& types : {program.entry().parameter_types(), program.entry().output_types()}) {
    for (const TensorType& type : types) bytes += bytes_of(type);
  }
  return bytes;
}

}  // namespace assay
