#include "reference/subspace.h"

#include <fmt/format.h>

#include "program/input_domains.h"
#include "reference/evaluate.h"

namespace assay {
namespace {

bool is_hermitian(const Array<Wide>& array) {
  const Extent extent = extent_of(array);
  const Index order = std::visit([](const auto& dense) { return dense.shape.back(); }, array);
  for (Index i = 0; i < size_of(array); ++i) {
    const WideComplex skew =
        element_as<WideComplex>(array, i) - conj(element_as<WideComplex>(array, mirrored(i, order)));
    if (std::abs(to_extended(skew)) > std::ldexp(extent.largest, -Precision::bits() / 2)) return false;
  }
  return true;
}

bool is_cholesky_factor(const Array<Wide>& array, bool upper) {
  const Extent extent = extent_of(array);
  const Index order = std::visit([](const auto& dense) { return dense.shape.back(); }, array);
  for (Index i = 0; i < size_of(array); ++i) {
    const Index mirror = mirrored(i, order);
    if (i != mirror && (i < mirror) == upper) continue;
    const ExtendedComplex entry = extended_at(array, i);
    if (std::abs(i == mirror ? entry.imag() : entry) > std::ldexp(extent.largest, -Precision::bits() / 2)) return false;
  }
  return true;
}

// What the node's operand should be and is not, if anything.
std::string_view unmet_structure(const Node& node, const Operands<Wide>& operands) {
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const Domain domain = domain_of(*node.op, k, node.attrs);
    if (wants_hermitian(domain) && !is_hermitian(*operands[k])) return "Hermitian matrices";
    if (domain.structure == Domain::cholesky_factor && !is_cholesky_factor(*operands[k], node.attrs["upper"].flag())) {
      return "Cholesky factors";
    }
  }
  return {};
}

}  // namespace

std::string op_off_its_subspace(Problem& problem, Check check) {
  const Case& test = problem.test();
  Arrays<Wide> inputs = to_arrays<Wide>(test.inputs);
  Random random(0);
  for (const Slot& slot : slots_of(test, Check::vjp)) {
    const bool moves_freely = is_gradient(check) && !is_hermitian_input(test.program, slot.position);
    const Tensor free = moves_freely ? balanced_tensor(slot.type, random) : Tensor(slot.type);
    for (Index i = 0; i < free.size(); ++i) {
      const std::complex<double> along = direction_order(check) > 0 ? test.direction[slot.position]->at(i) : 0;
      const std::complex<double> by = (along + free.at(i)) * 0x1p-30;
      nudge(inputs[slot.position], i, WideComplex(by.real(), by.imag()));
    }
  }
  std::string cause;
  Perturbation none;
  evaluate<Wide>(problem.plan(), std::move(inputs), none,
                 [&](const Node& node, const Operands<Wide>& operands, const Arrays<Wide>& /*results*/) {
                   const std::string_view kind = unmet_structure(node, operands);
                   if (!kind.empty())
                     cause = fmt::format("{} is defined on {} only, and its operand leaves them", node.name(), kind);
                 });
  return cause;
}

}  // namespace assay
