#include "oracle/sweep.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/lists.h"
#include "ops/domain.h"
#include "ops/example_dtypes.h"
#include "oracle/builtin.h"
#include "program/op_case.h"

namespace assay {
namespace {

// Large operands repeat after this many elements, since drawing is slow. A prime never lines up with a tile.
constexpr Index period = 8191;

Tensor repeated(const Tensor& part, const Shape& shape) {
  Tensor tensor({part.dtype(), shape});
  for (auto rest = tensor.bytes(); !rest.empty();) {
    const std::size_t count = std::min(rest.size(), part.bytes().size());
    std::ranges::copy(part.bytes().first(count), rest.begin());
    rest = rest.subspan(count);
  }
  return tensor;
}

Tensor ordinary_operand(const TensorType& type, const Domain& domain, Random& random) {
  const Index count = std::clamp<Index>(element_count(type.shape), 1, period);
  if (type.dtype == Dtype::boolean) {
    Tensor mask({type.dtype, {count}});
    for (Index i = 0; i < count; ++i) mask.set(i, static_cast<double>(random.below(2)));
    return repeated(mask, type.shape);
  }
  if (domain.structure == Domain::any || type.rank() < 2)
    return repeated(ordinary_tensor({type.dtype, {count}}, domain, random), type.shape);
  // The dominant diagonal grows with the order, so the matrix is scaled down to keep its determinant finite.
  Tensor tensor = ordinary_tensor(type, domain, random);
  const double factor = 0.75 * std::max(largest_magnitude(tensor), 1.0);
  for (Index i = 0; i < tensor.size(); ++i) tensor.set(i, tensor.at(i) / factor);
  return tensor;
}

}  // namespace

std::vector<TensorType> operand_types(const Example& example, Dtype dtype) {
  auto types = mapped(example.shapes, [&](const Shape& shape) { return TensorType{dtype, shape}; });
  for (const auto& [position, given] : example.given) types[position].dtype = given.dtype();
  return types;
}

std::vector<Example> OpSweep::examples() const {
  std::vector<Example> taken = op_->examples;
  std::erase_if(taken, [&](const Example& example) { return !takes_dtype(example, dtype_); });
  return taken;
}

std::vector<Tensor> OpSweep::ordinary_inputs(const Example& example) const {
  Random random(seed_, op_->name);
  std::vector<Tensor> inputs;
  for (const TensorType& type : operand_types(example, dtype_)) {
    const auto given = std::ranges::find(example.given, std::ssize(inputs), &std::pair<int, Tensor>::first);
    inputs.push_back(given != example.given.end()
                         ? repeated(given->second, type.shape)
                         : ordinary_operand(type, domain_of(*op_, inputs.size(), example.attrs), random));
  }
  return inputs;
}

Case OpSweep::case_of(const Attrs& attrs, std::vector<Tensor> inputs, const std::string& kind) const {
  const bool as_invariants = op_->gauge && !has_spare_basis(*op_, resolve(*op_, types_of(inputs), attrs));
  Case test = op_case(*op_, attrs, std::move(inputs), as_invariants);
  test.name = fmt::format("{}-{}-{}", op_->name, name_of(dtype_), kind);
  const bool differentiates = (as_invariants || !op_->gauge) && is_floating(dtype_) &&
                              std::ranges::any_of(test.program.entry().output_types(), is_floating, &TensorType::dtype);
  test.checks = differentiates ? checks_ : std::vector{Check::value};
  if (std::ranges::any_of(test.checks, derivative_order)) draw_probes(test, seed_);
  return test;
}

Tensor element_of(const Tensor& tensor, Index position) {
  Tensor element({tensor.dtype(), {1}});
  const std::size_t size = byte_size(tensor.dtype());
  std::ranges::copy(tensor.bytes().subspan(position * size, size), element.bytes().begin());
  return element;
}

Case rung_of(const Case& ladder, Index position) {
  std::vector<Tensor> inputs = mapped(ladder.inputs, [&](const Tensor& input) { return element_of(input, position); });
  const Node& node = ladder.program.entry().nodes.back();
  Case rung = op_case(*node.op, node.attrs, std::move(inputs));
  rung.name = fmt::format("{}-{}", ladder.name, position);
  rung.checks = ladder.checks;
  const auto sliced = [&](const std::optional<Tensor>& probe) {
    return probe ? std::optional(element_of(*probe, position)) : std::nullopt;
  };
  std::ranges::transform(ladder.direction, std::back_inserter(rung.direction), sliced);
  std::ranges::transform(ladder.cotangent, std::back_inserter(rung.cotangent), sliced);
  return rung;
}

}  // namespace assay
