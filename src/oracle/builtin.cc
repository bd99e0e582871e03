#include "oracle/builtin.h"

#include <fmt/format.h>

#include <algorithm>

#include "ops/domain.h"
#include "ops/example_dtypes.h"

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
  if (!mixes_elements(op)) spread_out(tensor, domain, random);
  return tensor;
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
    if (!takes_dtype(example, dtype)) continue;
    const std::string name = fmt::format("{}-{}-{}", op.name, name_of(dtype), e + 1);
    Random random(seed, name);
    std::vector<Tensor> inputs(example.shapes.size());
    for (int k = 0; k < std::ssize(inputs); ++k) inputs[k] = drawn_operand(op, example, k, dtype, random);
    add(op_case(op, example.attrs, inputs, false), name, !op.gauge);
    if (!op.gauge || has_spare_basis(op, resolve(op, types_of(inputs), example.attrs))) continue;
    add(op_case(op, example.attrs, inputs, true), name + "-invariants", true);
  }
  return cases;
}

}  // namespace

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
