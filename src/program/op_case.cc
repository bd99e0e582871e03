#include "program/op_case.h"

#include <fmt/format.h>

#include <algorithm>

#include "ops/gauge.h"
#include "program/builder.h"

namespace assay {
namespace {

// Whichever way x moves, this stays a Cholesky factor.
ValueId as_cholesky_factor(Builder& builder, ValueId x, bool upper) {
  if (!is_complex(builder.type(x).dtype)) return builder.apply(upper ? "triu" : "tril", {x});
  const ValueId diagonal = builder.apply("diag_embed", {builder.apply("real", {builder.apply("diagonal", {x})})});
  return builder.apply("add", {builder.apply(upper ? "triu" : "tril", {x}, {{"diagonal", upper ? 1 : -1}}), diagonal});
}

ValueId squared_modulus(Builder& builder, ValueId x) {
  return builder.apply("mul", {x, is_complex(builder.type(x).dtype) ? builder.apply("conj", {x}) : x});
}

// Functions of the results that no valid choice of signs, phases or order changes.
ValueIds invariants(Builder& builder, const Gauge& gauge, const ValueIds& results) {
  ValueIds outputs = results;
  ValueIds paired;
  for (const auto& [position, freedom] : gauge.free_results) {
    if (freedom == Gauge::order) continue;
    outputs[position] = squared_modulus(builder, results[position]);
    paired.push_back(results[position]);
  }
  // Moduli alone would miss a derivative of the phases that is wrong in one factor.
  if (paired.size() == 2) outputs.push_back(builder.apply("matmul", paired));
  for (const auto& [position, freedom] : gauge.free_results) {
    if (freedom != Gauge::order) continue;
    const ValueId weights =
        position == 0 ? squared_modulus(builder, results[0]) : builder.apply("unsqueeze", {results[0]}, {{"dim", -2}});
    outputs[position] = builder.apply("sum", {builder.apply("mul", {outputs[position], weights})}, {{"dim", -1}});
  }
  return outputs;
}

}  // namespace

std::vector<Dtype> floating_dtypes() {
  return {Dtype::float16, Dtype::bfloat16, Dtype::float32, Dtype::float64, Dtype::complex64, Dtype::complex128};
}

std::vector<const Op*> ops_named(const std::vector<std::string>& names) {
  std::vector<const Op*> ops;
  for (const Op& op : op_table()) {
    const auto is_it = [&](const std::string& name) { return &op_named(name) == &op; };
    if (names.empty() || std::ranges::count_if(names, is_it) > 0) ops.push_back(&op);
  }
  return ops;
}

bool has_spare_basis(const Op& op, const Signature& signature) {
  const Shape& a = signature.operands[0].shape;
  return std::ranges::any_of(op.gauge->free_results, [&](const Gauge::FreeResult& free) {
    const Shape& shape = signature.results[free.position].shape;
    return shape.end()[free.freedom == Gauge::rows ? -2 : -1] > std::min(a.back(), a.end()[-2]);
  });
}

Case op_case(const Op& op, const Attrs& attrs, std::vector<Tensor> inputs, bool as_invariants) {
  Case test{.inputs = std::move(inputs)};
  Builder builder(test.program, types_of(test.inputs));
  ValueIds operands;
  for (ValueId k = 0; k < std::ssize(test.inputs); ++k) {
    test.input_names.emplace_back(1, static_cast<char>('a' + k));
    const bool is_factor = domain_of(op, k, attrs).structure == Domain::cholesky_factor;
    operands.push_back(is_factor ? as_cholesky_factor(builder, k, complete(attrs, op.attributes)["upper"].flag()) : k);
  }
  ValueIds outputs = builder.add(op.name, operands, attrs);
  if (as_invariants) outputs = invariants(builder, *op.gauge, outputs);
  for (std::size_t k = 0; k < outputs.size(); ++k)
    test.output_names.push_back(outputs.size() == 1 ? "y" : fmt::format("y{}", k));
  builder.finish(outputs);
  return test;
}

}  // namespace assay
