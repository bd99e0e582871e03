#include "explain/op_kind.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "ops/families.h"

namespace assay {
namespace {

constexpr std::array<std::string_view, 4> kind_names{"contraction", "movement", "factorisation", "elementwise"};

std::map<std::string, OpKind> kinds_by_family() {
  std::map<std::string, OpKind> kinds;
  const auto add = [&](OpKind kind, const std::vector<std::vector<Op>>& families) {
    for (const Op& op : concatenated(families)) kinds[op.name] = kind;
  };
  add(OpKind::contraction, {contraction_ops()});
  add(OpKind::movement, {structure_ops(), indexing_ops()});
  add(OpKind::factorisation,
      {eigenvalue_ops(), factorisation_ops(), matrix_function_ops(), solver_ops(), triangular_ops()});
  return kinds;
}

// Four or more equal extents in a row are written as a power.
std::string shape_text(const Shape& shape) {
  std::vector<std::string> parts;
  for (auto run = shape.begin(); run != shape.end();) {
    const auto end = std::find_if(run, shape.end(), [&](Index extent) { return extent != *run; });
    const bool is_long = end - run >= 4;
    parts.push_back(is_long ? fmt::format("{}^{}", *run, end - run) : std::to_string(*run));
    run = is_long ? end : run + 1;
  }
  return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(parts, "×"));
}

std::string equation_text(const Attrs& attrs) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  std::map<Index, std::size_t> numbers;
  const auto term = [&](const Labels& labels) {
    std::string text;
    for (const Index label : labels) {
      const std::size_t number = numbers.try_emplace(label, numbers.size()).first->second;
      text += number < letters.size() ? std::string(1, letters[number]) : fmt::format("({})", number);
    }
    return text;
  };
  std::vector<std::string> terms;
  for (const Labels& labels : attrs["inputs"].integer_lists()) terms.push_back(term(labels));
  return fmt::format(" {}->{}", fmt::join(terms, ","), term(attrs["output"].integers()));
}

}  // namespace

OpKind kind_of(const Op& op) {
  static const std::map<std::string, OpKind> kinds = kinds_by_family();
  const auto found = kinds.find(op.name);
  return found == kinds.end() ? OpKind::elementwise : found->second;
}

std::string_view name_of(OpKind kind) { return kind_names.at(static_cast<int>(kind)); }

OpKind parse_op_kind(std::string_view name) {
  const auto* found = std::ranges::find(kind_names, name);
  if (found == kind_names.end()) throw unknown_name("kind", name, {kind_names.begin(), kind_names.end()});
  return static_cast<OpKind>(found - kind_names.begin());
}

ProductLabels product_labels(const EinsumPlan& plan, const Contraction& pair) {
  ProductLabels found;
  for (const auto& [label, extent] : plan.extents(pair)) {
    const auto spans = [&](Index term) {
      const auto axis = std::ranges::find(plan.labels[term], label) - plan.labels[term].begin();
      return axis < std::ssize(plan.labels[term]) && plan.shapes[term][axis] != 1;
    };
    const bool is_left = spans(pair.terms.front());
    const bool is_right = spans(pair.terms.back());
    const bool is_kept = std::ranges::count(pair.result, label) > 0;
    if (is_left && is_right) (is_kept ? found.batch : found.summed).push_back(label);
    if (is_left != is_right && is_kept) (is_left ? found.rows : found.columns).push_back(label);
  }
  return found;
}

std::string describe(const Function& function, const Node& node) {
  std::vector<std::string> shapes;
  for (const TensorType& type : function.types_of(node.in)) shapes.push_back(shape_text(type.shape));
  std::string detail;
  if (node.name() == "einsum") detail = equation_text(node.attrs);
  if (node.name() == "permute") detail = fmt::format(" {}", fmt::join(node.attrs["dims"].integers(), ","));
  const std::vector<TensorType> types = function.types_of(node.in);
  const auto floating = std::ranges::find_if(types, is_floating, &TensorType::dtype);
  return fmt::format("{}{} of {} {}", node.name(), detail,
                     name_of((floating != types.end() ? *floating : types[0]).dtype), fmt::join(shapes, ", "));
}

}  // namespace assay
