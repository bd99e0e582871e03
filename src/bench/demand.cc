#include "bench/demand.h"

#include <algorithm>
#include <array>
#include <set>

#include "ops/einsum_plan.h"
#include "ops/rules.h"

namespace assay {
namespace {

double bytes_of(const TensorType& type) {
  return static_cast<double>(element_count(type.shape)) * static_cast<double>(byte_size(type.dtype));
}

// A label that only one operand has can be summed before the product.
double einsum_products(const Signature& signature) {
  const EinsumPlan plan = plan_einsum(signature);
  double total = 0;
  for (const Contraction& pair : plan.contractions) {
    if (pair.terms.size() < 2) continue;
    double products = 1;
    for (const auto& [label, extent] : plan.extents(pair)) {
      const auto spans = [&](Index term) {
        const Labels& labels = plan.labels[term];
        const auto axis = std::ranges::find(labels, label) - labels.begin();
        return axis < std::ssize(labels) && plan.shapes[term][axis] == extent;
      };
      if (std::ranges::count(pair.result, label) > 0 || std::ranges::all_of(pair.terms, spans))
        products *= static_cast<double>(extent);
    }
    total += products;
  }
  return total;
}

double flops_of(const Op& op, const Signature& signature) {
  const TensorType& first = signature.operands[0];
  double multiply_adds = 0;
  if (op.name == "matmul") multiply_adds = op.cost(signature);
  if (op.name == "einsum") multiply_adds = einsum_products(signature);
  if (op.gauge) multiply_adds = cubic_cost(signature) / 2;
  if (op.name == "solve" || op.name == "inv" || op.name == "cholesky") multiply_adds = cubic_cost(signature) / 6;
  // Matrix units can outrun the vector units on 16-bit types.
  if (!is_floating(first.dtype) || is_half(first.dtype)) return 0;
  // A complex product can be done in three real ones.
  return multiply_adds * (is_complex(first.dtype) ? 6 : 2) * (real_dtype(first.dtype) == Dtype::float32 ? 0.5 : 1);
}

// Whether its result can be the very bytes of its operand.
bool only_relabels(const Function& function, const Node& node) {
  constexpr std::array<std::string_view, 4> relabelling{"reshape", "squeeze", "unsqueeze", "contiguous"};
  if (node.name() == "conj") return !is_complex(function.values[node.in[0]].dtype);
  if (node.name() != "permute") return std::ranges::count(relabelling, node.name()) > 0;
  Indices order = node.attrs["dims"].integers();
  std::erase_if(order, [&](Index axis) { return function.values[node.in[0]].shape[axis] == 1; });
  return std::ranges::is_sorted(order);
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
  const Indices sources = sources_of(function, [&](const Node& node) {
    return only_relabels(function, node) || node.name() == "permute" || node.name() == "transpose" ||
           node.name() == "conj";
  });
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

bool takes_parts(const Node& node) {
  constexpr std::array<std::string_view, 9> partial{"diagonal", "gather", "imag", "index_select", "narrow",
                                                    "real",     "slice",  "tril", "triu"};
  if (node.name() != "einsum") return std::ranges::count(partial, node.name()) > 0;
  return std::ranges::any_of(node.attrs["inputs"].integer_lists(), [](const Indices& labels) {
    return std::set(labels.begin(), labels.end()).size() < labels.size();
  });
}

}  // namespace

Demand demand_of(const Program& program) {
  std::vector<double> flops;
  flops.reserve(program.functions.size());
  for (const Function& function : program.functions)
    flops.push_back(flops_of(program, function, flops, function.parameters));
  const Function& entry = program.entry();
  const Indices sources = sources_of(entry, [&](const Node& node) { return only_relabels(entry, node); });
  std::set<Index> moved;
  for (const ValueId id : entry.outputs) {
    if (sources[id] >= entry.parameters) moved.insert(sources[id]);
  }
  const bool reads_whole = std::ranges::none_of(
      program.functions, [](const Function& function) { return std::ranges::any_of(function.nodes, takes_parts); });
  for (const Node& node : entry.nodes) {
    if (!reads_whole || node.kind != Node::table_op || only_relabels(entry, node)) continue;
    for (const ValueId id : node.in) {
      if (sources[id] < entry.parameters) moved.insert(sources[id]);
    }
  }
  Demand demand{.flops = flops.back()};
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
