#include "oracle/builtin.h"

#include <fmt/format.h>

#include <algorithm>

#include "ops/domain.h"
#include "ops/gauge.h"
#include "ops/kernel.h"
#include "program/builder.h"

namespace assay {
namespace {

// Spreads the magnitudes over [1/8, 4), as far as the domain allows.
void spread_out(Tensor& tensor, const Domain& domain, Random& random) {
  for (Index i = 0; i < tensor.size(); ++i) {
    const std::complex<double> scaled = tensor.at(i) * std::ldexp(1, static_cast<int>(random.below(5)) - 2);
    if (is_complex(tensor.dtype()) || (scaled.real() > domain.low && scaled.real() < domain.high))
      tensor.set(i, scaled);
  }
}

Tensor drawn_operand(const Op& op, const Example& example, int position, Dtype dtype, Random& random) {
  const auto given = std::ranges::find(example.given, position, &std::pair<int, Tensor>::first);
  if (given != example.given.end()) return given->second;
  const TensorType type{dtype, example.shapes[position]};
  if (dtype == Dtype::boolean) {
    Tensor mask(type);
    for (Index i = 0; i < mask.size(); ++i) mask.set(i, static_cast<double>(random.below(2)));
    return mask;
  }
  const Domain domain = domain_of(op, position, example.attrs);
  Tensor tensor = ordinary_tensor(type, domain, random);
  if (!op.reference->mixes_elements()) spread_out(tensor, domain, random);
  return tensor;
}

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

// Whether a factor has more columns or rows than the operand determines.
bool has_spare_basis(const Op& op, const Signature& signature) {
  const Shape& a = signature.operands[0].shape;
  return std::ranges::any_of(op.gauge->free_results, [&](const Gauge::FreeResult& free) {
    const Shape& shape = signature.results[free.position].shape;
    return shape.end()[free.freedom == Gauge::rows ? -2 : -1] > std::min(a.back(), a.end()[-2]);
  });
}

bool converts_to_real(const Example& example) {
  return example.attrs.contains("dtype") && !is_complex(parse_dtype(example.attrs["dtype"].text()));
}

std::vector<TensorType> types_of(const std::vector<Tensor>& tensors) {
  std::vector<TensorType> types(tensors.size());
  std::ranges::transform(tensors, types.begin(), &Tensor::type);
  return types;
}

Case case_of(const Op& op, const Attrs& attrs, const std::vector<Tensor>& inputs, bool as_invariants) {
  Case test{.inputs = inputs};
  Builder builder(test.program, types_of(inputs));
  ValueIds operands;
  for (ValueId k = 0; k < std::ssize(inputs); ++k) {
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

std::vector<Case> cases_of(const Op& op, Dtype dtype, const Breadth& breadth, std::uint64_t seed) {
  std::vector<Case> cases;
  const auto add = [&](Case test, std::string name, bool differentiates) {
    test.name = std::move(name);
    draw_probes(test, seed);
    differentiates = differentiates && !slots_of(test, Check::jvp).empty();
    test.checks = differentiates ? breadth.checks : std::vector{Check::value};
    cases.push_back(std::move(test));
  };
  for (std::size_t e = 0; e < std::min(op.examples.size(), breadth.most_examples); ++e) {
    const Example& example = op.examples[e];
    if (is_complex(dtype) && converts_to_real(example)) continue;
    const std::string name = fmt::format("{}-{}-{}", op.name, name_of(dtype), e + 1);
    Random random(seed, name);
    std::vector<Tensor> inputs(example.shapes.size());
    for (int k = 0; k < std::ssize(inputs); ++k) inputs[k] = drawn_operand(op, example, k, dtype, random);
    add(case_of(op, example.attrs, inputs, false), name, !op.gauge);
    if (!op.gauge || has_spare_basis(op, resolve(op, types_of(inputs), example.attrs))) continue;
    add(case_of(op, example.attrs, inputs, true), name + "-invariants", true);
  }
  return cases;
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

BuiltinCases builtin_cases(const std::vector<const Op*>& ops, const Breadth& breadth, std::uint64_t seed) {
  BuiltinCases builtin;
  for (const Op* op : ops) {
    for (const Dtype dtype : op->accepts == Accepts::boolean ? std::vector{Dtype::boolean} : breadth.dtypes) {
      if (accepts(*op, dtype))
        std::ranges::move(cases_of(*op, dtype, breadth, seed), std::back_inserter(builtin.cases));
      builtin.origins.resize(builtin.cases.size(), {op, dtype});
    }
  }
  return builtin;
}

}  // namespace assay
