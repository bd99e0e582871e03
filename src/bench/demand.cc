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
  const Attrs& attrs = signature.attrs;
  const EinsumPlan plan = plan_einsum({attrs["inputs"].integer_lists(), attrs["output"].integers()}, signature.operands,
                                      attrs["path"].integer_lists());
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

// A compiler computes what a loop's turns have in common only once.
double flops_of(const Program& program, const Function& function, const std::vector<double>& of_earlier,
                std::size_t changing_parameters) {
  std::vector<bool> changes(function.values.size());
  std::fill_n(changes.begin(), changing_parameters, true);
  double total = 0;
  for (const Node& node : function.nodes) {
    if (std::ranges::none_of(node.in, [&](ValueId id) { return changes[id]; })) continue;
    for (const ValueId id : node.out) changes[id] = true;
    if (node.kind == Node::table_op) total += flops_of(*node.op, function.signature_of(node));
    if (node.kind == Node::call) total += of_earlier[node.function()];
    if (node.kind == Node::value_and_grad) total += 2 * of_earlier[node.function()];
    if (node.kind == Node::loop) {
      total += node.attrs["count"].number() *
               flops_of(program, program.functions[node.function()], of_earlier, node.out.size());
    }
  }
  return total;
}

bool takes_parts(const Program& program) {
  constexpr std::array<std::string_view, 7> partial{"diagonal", "gather", "index_select", "narrow",
                                                    "slice",    "tril",   "triu"};
  const std::vector<std::string> used = ops_used(program);
  return std::ranges::find_first_of(used, partial) != used.end();
}

}  // namespace

Demand demand_of(const Program& program) {
  std::vector<double> flops;
  flops.reserve(program.functions.size());
  for (const Function& function : program.functions)
    flops.push_back(flops_of(program, function, flops, function.parameters));
  const Function& entry = program.entry();
  std::set<ValueId> moved;
  for (const ValueId id : entry.outputs) {
    if (id >= entry.parameters) moved.insert(id);
  }
  for (const Node& node : takes_parts(program) ? std::vector<Node>() : entry.nodes) {
    if (node.kind != Node::table_op) continue;
    std::ranges::copy_if(node.in, std::inserter(moved, moved.end()), [&](ValueId id) { return id < entry.parameters; });
  }
  Demand demand{.flops = flops.back()};
  for (const ValueId id : moved) demand.bytes += bytes_of(entry.values[id]);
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
