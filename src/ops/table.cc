#include <algorithm>
#include <array>
#include <map>

#include "base/error.h"
#include "base/lists.h"
#include "ops/composite.h"
#include "ops/families.h"
#include "ops/kernel.h"

namespace assay {
namespace {

constexpr std::array<std::string_view, 4> kind_names{"contraction", "movement", "factorisation", "elementwise"};

std::vector<Op> all_entries() {
  std::vector<Op> table;
  const auto add = [&](OpKind kind, const std::vector<std::vector<Op>>& families) {
    for (Op& op : concatenated(families)) table.emplace_back(std::move(op)).kind = kind;
  };
  add(OpKind::contraction, {contraction_ops(), convolution_ops(), product_layer_ops(), tensor_product_ops()});
  add(OpKind::movement, {indexing_ops(), structure_ops(), {stop_gradient_op()}});
  add(OpKind::factorisation,
      {eigenvalue_ops(), factorisation_ops(), matrix_function_ops(), solver_ops(), triangular_ops()});
  add(OpKind::elementwise, {activation_ops(), arithmetic_ops(), elementary_ops(), norm_ops(), normalisation_ops(),
                            reduction_ops(), selection_ops(), sequence_ops(), special_ops()});
  add(OpKind::elementwise, {fourier_form_ops(), interpolation_ops(), layer_ops(), loss_ops(), ordering_ops(),
                            pooling_ops(), scattering_ops()});
  std::ranges::sort(table, {}, &Op::name);
  return table;
}

const std::map<std::string, const Op*, std::less<>>& by_name() {
  static const auto index = [] {
    std::map<std::string, const Op*, std::less<>> names;
    for (const Op& op : op_table()) {
      names.emplace(op.name, &op);
      for (const std::string& alias : op.aliases) names.emplace(alias, &op);
    }
    return names;
  }();
  return index;
}

// As in PyTorch, an operand of rank 0 raises the kind of the result but not its width.
Dtype common_dtype(const std::vector<TensorType*>& operands) {
  Dtype of_tensors = Dtype::boolean;
  Dtype of_scalars = Dtype::boolean;
  for (const TensorType* operand : operands) {
    Dtype& common = operand->rank() > 0 ? of_tensors : of_scalars;
    common = promote(common, operand->dtype);
  }
  if (format_of(of_scalars).kind <= format_of(of_tensors).kind) return of_tensors;
  return is_floating(of_tensors) ? complex_dtype(of_tensors) : of_scalars;
}

void check_operand_count(const Op& op, Index count) {
  if (count >= op.fewest_operands && count <= op.most_operands) return;
  if (op.fewest_operands == op.most_operands) throw InputError("takes {} operands, not {}", op.most_operands, count);
  if (count < op.fewest_operands) throw InputError("takes at least {} operands, not {}", op.fewest_operands, count);
  throw InputError("takes at most {} operands, not {}", op.most_operands, count);
}

}  // namespace

std::vector<Op> concatenated(const std::vector<std::vector<Op>>& parts) {
  std::vector<Op> all;
  for (const std::vector<Op>& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

const std::vector<Op>& op_table() {
  static const std::vector<Op> table = all_entries();
  return table;
}

const Op* find_op(std::string_view name) {
  const auto found = by_name().find(name);
  return found == by_name().end() ? nullptr : found->second;
}

const Op& op_named(std::string_view name) {
  if (const Op* op = find_op(name)) return *op;
  std::vector<std::string> known;
  for (const auto& [each, op] : by_name()) known.push_back(each);
  throw unknown_name("op", name, known);
}

Signature resolve(const Op& op, std::vector<TensorType> operands, const Attrs& attrs) {
  check_operand_count(op, std::ssize(operands));
  Signature signature{std::move(operands), complete(attrs, op.attributes)};
  std::vector<TensorType*> promoted;
  for (int i = 0; i < std::ssize(signature.operands); ++i) {
    const Role role = role_of(op, i);
    if (role == Role::data || (role == Role::mask_or_data && signature.operands[i].dtype != Dtype::boolean))
      promoted.push_back(&signature.operands[i]);
  }
  const Dtype dtype = common_dtype(promoted);
  if (!accepts(op, dtype)) throw InputError("does not take {}", name_of(dtype));
  for (TensorType* operand : promoted) operand->dtype = dtype;
  if (is_composite(op)) {
    const Expansion expansion = expansion_of(op, signature);
    signature.results = mapped(expansion.results, [&](Index id) { return expansion.types[id]; });
  } else {
    op.shape_rule(signature);
  }
  for (const TensorType& result : signature.results) validate(result.shape);
  return signature;
}

bool accepts(const Op& op, Dtype dtype) {
  switch (op.accepts) {
    case Accepts::numbers:
      return is_integer(dtype) || is_floating(dtype);
    case Accepts::ordered:
      return is_integer(dtype) || (is_floating(dtype) && !is_complex(dtype));
    case Accepts::floating:
      return is_floating(dtype);
    case Accepts::real:
      return is_floating(dtype) && !is_complex(dtype);
    case Accepts::complex:
      return is_complex(dtype);
    case Accepts::boolean:
      return dtype == Dtype::boolean;
    case Accepts::everything:
      break;
  }
  return true;
}

double cost_of(const Op& op, const Signature& signature) {
  if (is_composite(op)) return expansion_of(op, signature).cost;
  double elements = 0;
  for (const auto* types : {&signature.operands, &signature.results}) {
    for (const TensorType& type : *types) elements += static_cast<double>(element_count(type.shape));
  }
  const double real_cost = elements + (op.cost != nullptr ? op.cost(signature) : 0);
  return is_complex(signature.operands.back().dtype) ? 4 * real_cost : real_cost;
}

std::string_view name_of(OpKind kind) { return kind_names.at(static_cast<int>(kind)); }

OpKind parse_op_kind(std::string_view name) { return parse_enum<OpKind>("kind", name, kind_names); }

bool mixes_elements(const Op& op) { return is_composite(op) || op.reference->mixes_elements(); }

bool broadcasts_freely(const Op& op) { return !is_composite(op) && op.reference->broadcasts_freely(); }

Role role_of(const Op& op, std::size_t operand) { return operand < op.roles.size() ? op.roles[operand] : Role::data; }

Access access_of(const Op& op, const Signature& signature) {
  return op.access != nullptr ? op.access(signature) : Access::whole;
}

Domain domain_of(const Op& op, std::size_t operand, const Attrs& attrs) {
  if (attrs.contains("hermitian") && attrs["hermitian"].flag()) return {.structure = Domain::hermitian};
  return op.domains.empty() ? Domain() : op.domains[std::min(operand, op.domains.size() - 1)];
}

}  // namespace assay
