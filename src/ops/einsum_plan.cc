#include "ops/einsum_plan.h"

#include <algorithm>
#include <string>

#include "base/lists.h"
#include "ops/rules.h"

namespace assay {
namespace {

using Spelling = std::vector<std::string>;
constexpr std::string_view ellipsis = "...";

Spelling split_labels(std::string_view text) {
  Spelling labels;
  while (!text.empty()) {
    std::size_t length = text.starts_with(ellipsis) ? ellipsis.size() : 1;
    while (length < text.size() && (static_cast<unsigned char>(text[length]) & 0xC0U) == 0x80U) ++length;
    const std::string_view label = text.substr(0, length);
    if (label == "." || label == "-" || label == ">" || label == ",") throw InputError("equation: stray '{}'", label);
    if (label != " " && label != "\t" && label != "\n" && label != "\r") labels.emplace_back(label);
    text.remove_prefix(length);
  }
  return labels;
}

// Replaces the ellipsis by the last `count` broadcast axes, under names that no label can have.
Spelling expanded(Spelling term, Index count) {
  if (std::ranges::count(term, ellipsis) > 1) throw InputError("equation: a term has two ellipses");
  auto place = std::ranges::find(term, ellipsis);
  if (place == term.end()) return term;
  place = term.erase(place);
  for (Index back = 1; back <= count; ++back) place = term.insert(place, fmt::format("...{}", back));
  return term;
}

Spelling implicit_output(const std::vector<Spelling>& inputs) {
  std::map<std::string, int> uses;
  for (const Spelling& term : inputs) {
    for (const std::string& label : term) ++uses[label];
  }
  Spelling output{std::string(ellipsis)};
  for (const auto& [label, count] : uses) {
    if (count == 1 && !label.starts_with(ellipsis)) output.push_back(label);
  }
  return output;
}

void check_labels(const Equation& equation, const std::vector<TensorType>& operands) {
  if (equation.inputs.size() != operands.size()) {
    throw InputError("the equation has {} terms for {} operands", equation.inputs.size(), operands.size());
  }
  std::map<Index, Index> extents;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const Labels& labels = equation.inputs[k];
    const Shape& shape = operands[k].shape;
    if (labels.size() != shape.size())
      throw InputError("term {} has {} labels for shape {}", k, labels.size(), describe(shape));
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const Index first_use = shape[std::ranges::find(labels, labels[axis]) - labels.begin()];
      Index& extent = extents.try_emplace(labels[axis], 1).first->second;
      if (first_use != shape[axis] || (extent != 1 && shape[axis] != 1 && extent != shape[axis])) {
        throw InputError("axis {} of operand {} has extent {}, but its label has {} elsewhere", axis, k, shape[axis],
                         extent);
      }
      if (extent == 1) extent = shape[axis];
    }
  }
  for (const Index label : equation.output) {
    if (!extents.contains(label)) throw InputError("the output has a label that no operand has");
  }
}

Indices take_terms(Indices& live, const Indices& pair) {
  const auto valid = [&](Index position) { return position >= 0 && position < std::ssize(live); };
  if (pair.size() != 2 || pair[0] == pair[1] || !std::ranges::all_of(pair, valid)) {
    throw InputError("path: {} is not a pair of different positions below {}", describe(pair), live.size());
  }
  Indices terms = pick(live, pair);
  std::erase_if(live, [&](Index term) { return term == terms[0] || term == terms[1]; });
  return terms;
}

// The labels that are still needed, in the order of a batched matrix product: shared, left, right.
Labels surviving_labels(const Labels& left, const Labels& right, std::map<Index, Index>& uses) {
  const Labels both = joined(left, right);
  for (const Index label : both) --uses[label];
  Labels result;
  for (const Index label : both) {
    if (uses[label] > 0 && std::ranges::count(result, label) == 0) result.push_back(label);
  }
  std::ranges::stable_partition(
      result, [&](Index label) { return std::ranges::count(left, label) > 0 && std::ranges::count(right, label) > 0; });
  for (const Index label : result) ++uses[label];
  return result;
}

void append(EinsumPlan& plan, const Contraction& contraction) {
  const std::map<Index, Index> extents = plan.extents(contraction);
  Shape shape = mapped(contraction.result, [&](Index label) { return extents.at(label); });
  within("an intermediate result", [&] { validate(shape); });
  plan.labels.push_back(contraction.result);
  plan.shapes.push_back(shape);
  plan.contractions.push_back(contraction);
}

}  // namespace

Labels distinct_labels(const Labels& labels) {
  Labels distinct;
  for (const Index label : labels) {
    if (std::ranges::count(distinct, label) == 0) distinct.push_back(label);
  }
  return distinct;
}

Equation parse_equation(std::string_view text, const std::vector<TensorType>& operands) {
  const std::size_t arrow = text.find("->");
  const std::string_view left = text.substr(0, arrow);
  std::vector<Spelling> inputs;
  for (std::size_t start = 0; start <= left.size();) {
    const std::size_t comma = std::min(left.find(',', start), left.size());
    inputs.push_back(split_labels(left.substr(start, comma - start)));
    start = comma + 1;
  }
  Index broadcast_rank = 0;
  for (std::size_t k = 0; k < std::min(inputs.size(), operands.size()); ++k) {
    if (std::ranges::count(inputs[k], ellipsis) == 0) continue;
    const Index count = operands[k].rank() + 1 - std::ssize(inputs[k]);
    inputs[k] = expanded(inputs[k], count);
    broadcast_rank = std::max(broadcast_rank, count);
  }
  const Spelling output =
      arrow == std::string_view::npos ? implicit_output(inputs) : split_labels(text.substr(arrow + 2));

  std::map<std::string, Index> numbers;
  const auto numbered = [&](const Spelling& term) {
    Labels labels;
    for (const std::string& label : term)
      labels.push_back(numbers.try_emplace(label, std::ssize(numbers)).first->second);
    return labels;
  };
  Equation equation;
  for (const Spelling& term : inputs) equation.inputs.push_back(numbered(term));
  equation.output = numbered(expanded(output, broadcast_rank));
  return equation;
}

std::map<Index, Index> EinsumPlan::extents(const Contraction& contraction) const {
  std::map<Index, Index> result;
  for (const Index term : contraction.terms) {
    for (std::size_t axis = 0; axis < labels[term].size(); ++axis) {
      Index& extent = result.try_emplace(labels[term][axis], 1).first->second;
      if (extent == 1) extent = shapes[term][axis];
    }
  }
  return result;
}

EinsumPlan plan_einsum(const Equation& equation, const std::vector<TensorType>& operands,
                       const std::vector<Indices>& path) {
  check_labels(equation, operands);
  if (path.size() + 1 != operands.size()) {
    throw InputError("path: {} operands need {} pairs, not {}", operands.size(), operands.size() - 1, path.size());
  }
  EinsumPlan plan{.labels = equation.inputs};
  for (const TensorType& operand : operands) plan.shapes.push_back(operand.shape);
  const Labels output = distinct_labels(equation.output);
  if (path.empty()) append(plan, {{0}, output});

  std::map<Index, Index> uses;
  for (const Index label : equation.output) ++uses[label];
  for (const Labels& labels : equation.inputs) {
    for (const Index label : labels) ++uses[label];
  }
  Indices live = counting(std::ssize(operands));
  for (const Indices& pair : path) {
    const Indices terms = take_terms(live, pair);
    append(plan, {terms, live.empty() ? output : surviving_labels(plan.labels[terms[0]], plan.labels[terms[1]], uses)});
    live.push_back(std::ssize(plan.labels) - 1);
  }
  if (output != equation.output) append(plan, {{std::ssize(plan.labels) - 1}, equation.output});
  return plan;
}

EinsumPlan plan_einsum(const Signature& signature) {
  const Attrs& attrs = signature.attrs;
  return plan_einsum({attrs["inputs"].integer_lists(), attrs["output"].integers()}, signature.operands,
                     attrs["path"].integer_lists());
}

}  // namespace assay
