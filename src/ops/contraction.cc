#include <fmt/ranges.h>

#include <algorithm>

#include "base/lists.h"
#include "ops/einsum_plan.h"
#include "ops/families.h"
#include "ops/lanewise.h"
#include "ops/products.h"
#include "ops/rules.h"

namespace assay {
namespace {

// Left to right: the running result is always last in the list.
std::vector<Indices> sequential_path(Index operands) {
  std::vector<Indices> path;
  for (Index left = operands; left > 1; --left) path.push_back(left == operands ? Indices{0, 1} : Indices{left - 1, 0});
  return path;
}

void einsum_rule(Signature& signature) {
  Attrs& attrs = signature.attrs;
  if (attrs["equation"].is_null() == (attrs["inputs"].is_null() || attrs["output"].is_null())) {
    throw InputError("needs either 'equation', or 'inputs' and 'output' as integer labels");
  }
  if (!attrs["equation"].is_null()) {
    const Equation equation = parse_equation(attrs["equation"].text(), signature.operands);
    attrs.set("inputs", equation.inputs);
    attrs.set("output", equation.output);
  }
  attrs.erase("equation");
  if (attrs["path"].is_null()) attrs.set("path", sequential_path(std::ssize(signature.operands)));
  const EinsumPlan plan = plan_einsum(signature);
  std::vector<Indices> steps;
  for (const Contraction& contraction : plan.contractions) {
    if (contraction.terms.size() == 2) steps.push_back(contraction.result);
  }
  attrs.set("steps", steps);
  signature.results = {{signature.operands[0].dtype, plan.shapes.back()}};
}

double einsum_cost(const Signature& signature) {
  const EinsumPlan plan = plan_einsum(signature);
  double total = 0;
  for (const Contraction& contraction : plan.contractions) {
    double terms = 1;
    for (const auto& [label, extent] : plan.extents(contraction)) terms *= static_cast<double>(extent);
    total += terms;
  }
  return total;
}

// The offsets in one term as the labels `over` run through their values.
Indices label_offsets(const EinsumPlan& plan, Index term, const Labels& over, const std::map<Index, Index>& extents) {
  const Indices term_strides = row_major_strides(plan.shapes[term]);
  Shape shape;
  Indices strides;
  for (const Index label : over) {
    shape.push_back(extents.at(label));
    Index& stride = strides.emplace_back(0);
    for (std::size_t axis = 0; axis < term_strides.size(); ++axis) {
      if (plan.labels[term][axis] == label && plan.shapes[term][axis] != 1) stride += term_strides[axis];
    }
  }
  return strided_offsets(shape, strides);
}

// A pairwise contraction, read as a batch of matrix products.
struct ProductLabels {
  Labels batch;
  Labels rows;
  Labels columns;
  Labels summed;

  ProductLabels(const EinsumPlan& plan, const Contraction& contraction) {
    const auto spans = [&](Index term, Index label) {
      for (std::size_t axis = 0; axis < plan.labels[term].size(); ++axis) {
        if (plan.labels[term][axis] == label && plan.shapes[term][axis] != 1) return true;
      }
      return false;
    };
    for (const Index label : contraction.result) {
      (!spans(contraction.terms.back(), label)   ? rows
       : spans(contraction.terms.front(), label) ? batch
                                                 : columns)
          .push_back(label);
    }
    for (const auto& [label, extent] : plan.extents(contraction)) {
      if (std::ranges::count(contraction.result, label) == 0) summed.push_back(label);
    }
  }
};

template <FastScalar S>
Dense<S> contract_by_products(const Lane<S>& lane, const EinsumPlan& plan, const Contraction& contraction,
                              const ProductLabels& labels) {
  const std::map<Index, Index> extents = plan.extents(contraction);
  const auto offsets_in = [&](Index term, const Labels& rows, const Labels& columns) {
    return std::array{label_offsets(plan, term, labels.batch, extents), label_offsets(plan, term, rows, extents),
                      label_offsets(plan, term, columns, extents)};
  };
  const auto matrix_of = [&](Index term, const std::array<Indices, 3>& at, std::size_t member) {
    return tabulate<S>(std::ssize(at[1]), std::ssize(at[2]),
                       [&](Index i, Index j) { return lane.in[term][at[0][member] + at[1][i] + at[2][j]]; });
  };
  const auto left = offsets_in(contraction.terms[0], labels.rows, labels.summed);
  const auto right = offsets_in(contraction.terms[1], labels.summed, labels.columns);
  const auto [starts, rows, columns] = offsets_in(std::ssize(lane.in), labels.rows, labels.columns);
  Dense<S> result(plan.shapes[lane.in.size()]);
  for (std::size_t member = 0; member < starts.size(); ++member) {
    const Dense<S> product = disturbed_product(lane, matrix_of(contraction.terms[0], left, member),
                                               matrix_of(contraction.terms[1], right, member));
    for (Index i = 0; i < product.rows(); ++i) {
      for (Index j = 0; j < product.columns(); ++j) result[starts[member] + rows[i] + columns[j]] = product(i, j);
    }
  }
  return result;
}

template <class S>
Dense<S> contract(const Lane<S>& lane, const EinsumPlan& plan, const Contraction& contraction) {
  const std::map<Index, Index> extents = plan.extents(contraction);
  if (const Labels distinct = distinct_labels(contraction.result); distinct != contraction.result) {
    Dense<S> result(plan.shapes.back());
    const Indices diagonal = label_offsets(plan, std::ssize(lane.in), distinct, extents);
    for (Index i = 0; i < std::ssize(diagonal); ++i) result[diagonal[i]] = lane.in.back()[i];
    return result;
  }
  const ProductLabels labels(plan, contraction);
  const Labels& summed = labels.summed;
  if constexpr (FastScalar<S>) {
    // Below this, a call of the GEMM costs more than it saves.
    constexpr double fewest_products = 64;
    double products = 1;
    for (const Index label : joined(joined(labels.rows, labels.columns), summed))
      products *= static_cast<double>(extents.at(label));
    if (contraction.terms.size() == 2 && products >= fewest_products)
      return contract_by_products(lane, plan, contraction, labels);
  }
  const Index left = contraction.terms.front();
  const Index right = contraction.terms.back();
  const Indices left_starts = label_offsets(plan, left, contraction.result, extents);
  const Indices right_starts = label_offsets(plan, right, contraction.result, extents);
  const Indices left_steps = label_offsets(plan, left, summed, extents);
  const Indices right_steps = label_offsets(plan, right, summed, extents);
  Dense<S> result(plan.shapes[lane.in.size()]);
  for (Index i = 0; i < result.size(); ++i) {
    Sum<S> sum = lane.sum();
    for (std::size_t k = 0; k < left_steps.size(); ++k) {
      const S& factor = lane.in[left][left_starts[i] + left_steps[k]];
      left == right ? sum.add(factor) : sum.add_product(factor, lane.in[right][right_starts[i] + right_steps[k]]);
    }
    result[i] = sum.result();
  }
  return result;
}

template <class S>
void run_plan(Lane<S>& lane, const EinsumPlan& plan) {
  for (const Contraction& contraction : plan.contractions) {
    lane.in.push_back(contract(lane, plan, contraction));
    if (&contraction != &plan.contractions.back())
      lane.perturbation.round_all(lane.in.back(), lane.signature.operands[0].dtype);
    for (const Index term : contraction.terms) lane.in[term] = {};
  }
  lane.out[0] = std::move(lane.in.back());
}

// The plan of a product of matrices, of which the first and the last may be vectors.
EinsumPlan chain_plan(const std::vector<TensorType>& factors) {
  const Index count = std::ssize(factors);
  Equation equation;
  for (Index k = 0; k < count; ++k) equation.inputs.push_back({k, k + 1});
  if (factors.front().rank() == 1) equation.inputs.front() = {1};
  if (factors.back().rank() == 1) equation.inputs.back() = {count - 1};
  if (factors.front().rank() != 1) equation.output.push_back(0);
  if (factors.back().rank() != 1) equation.output.push_back(count);
  for (Index k = 0; k < count; ++k) {
    const Shape& shape = factors[k].shape;
    if (shape.size() != equation.inputs[k].size())
      throw InputError("operand {} cannot have shape {}", k, describe(shape));
    if (k > 0 && factors[k - 1].shape.back() != shape.front()) {
      throw InputError("cannot multiply shapes {} and {}", describe(factors[k - 1].shape), describe(shape));
    }
  }
  return plan_einsum(equation, factors, sequential_path(count));
}

void matmul_rule(Signature& signature) {
  Shape batch;
  std::vector<TensorType> factors;
  for (const TensorType& operand : signature.operands) {
    const Axes core = last_axes(operand, 2);
    factors.push_back({operand.dtype, pick(operand.shape, core)});
    batch = broadcast(batch, pick(operand.shape, other_axes(core, operand.rank())));
  }
  signature.results = {{factors[0].dtype, joined(batch, chain_plan(factors).shapes.back())}};
}

template <FastScalar S>
void matmul(Lane<S>& lane) {
  make_row(lane.in[0]);
  lane.out[0] = {};
  lane.out[0] = disturbed_product(lane, lane.in[0], lane.in[1]);
}

template <WideScalar S>
void matmul(Lane<S>& lane) {
  const Dense<S>& a = lane.in[0];
  const Dense<S>& b = lane.in[1];
  for (Index i = 0; i < lane.out[0].size(); ++i) {
    Sum<S> sum = lane.sum();
    for (Index k = 0; k < b.rows(); ++k) sum.add_product(a[i / b.columns() * b.rows() + k], b(k, i % b.columns()));
    lane.out[0][i] = sum.result();
  }
}

// An element of the product reads one row and one column.
void link_matmul(const std::vector<Dense<Index>>& in, Dense<Index>& out, Groups& groups) {
  const Dense<Index>& a = in[0];
  const Dense<Index>& b = in[1];
  Indices columns(b.columns(), Groups::none);
  for (Index i = 0; i < b.size(); ++i) columns[i % b.columns()] = groups.merge(columns[i % b.columns()], b[i]);
  for (Index first = 0; first < out.size(); first += b.columns()) {
    Index row = Groups::none;
    for (Index k = 0; k < b.rows(); ++k) row = groups.merge(row, a[first / b.columns() * b.rows() + k]);
    for (Index j = 0; j < b.columns(); ++j) out[first + j] = groups.merge(row, columns[j]);
  }
}

void label_matmul(const Signature& signature, AxisLabels& labels) {
  const bool has_columns = signature.operands[1].rank() > 1;
  Indices& result = labels.results[0];
  if (has_columns) labels.operands[1].back() = result.back() = most_axes;
  if (signature.operands[0].rank() > 1)
    labels.operands[0].end()[-2] = result.end()[has_columns ? -2 : -1] = most_axes + 1;
}

void label_einsum(const Signature& signature, AxisLabels& labels) {
  const EinsumPlan plan = plan_einsum(signature);
  const Labels& output = plan.labels.back();
  const auto relabelled = [&](Index label) {
    const auto found = std::ranges::find(output, label);
    return std::ranges::count(output, label) != 1 ? Groups::none : most_axes + (found - output.begin());
  };
  for (std::size_t k = 0; k < labels.operands.size(); ++k) labels.operands[k] = mapped(plan.labels[k], relabelled);
  labels.results[0] = mapped(output, relabelled);
}

double matmul_cost(const Signature& signature) {
  return static_cast<double>(element_count(signature.results[0].shape)) *
         static_cast<double>(signature.operands[0].shape.back());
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

// A repeated label takes a diagonal.
Access einsum_access(const Signature& signature) {
  const auto repeats = [](const Labels& labels) { return distinct_labels(labels) != labels; };
  return std::ranges::any_of(signature.attrs["inputs"].integer_lists(), repeats) ? Access::part : Access::whole;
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
  std::vector<std::string> terms = mapped(attrs["inputs"].integer_lists(), term);
  return fmt::format("{}->{}", fmt::join(terms, ","), term(attrs["output"].integers()));
}

}  // namespace

std::vector<Op> contraction_ops() {
  return {
      {.name = "matmul",
       .on_whole = OnWhole::keeps,
       .fewest_operands = 2,
       .most_operands = 2,
       .shape_rule = matmul_rule,
       .cost = matmul_cost,
       .least_work = matmul_cost,
       .reference =
           lanewise(matrices, [](auto& lane) { matmul(lane); }, {link_matmul, label_matmul, transpose_product}),
       .examples = {{{{3, 5}, {5, 2}}}, {{{2, 2, 3}, {3, 4}}}, {{{4}, {4, 3}}}}},
      {.name = "multi_dot",
       .fewest_operands = 2,
       .most_operands = any_number,
       .shape_rule = [](Signature& s) { s.results = {{s.operands[0].dtype, chain_plan(s.operands).shapes.back()}}; },
       .cost =
           [](const Signature& s) {
             double entries = 0;
             for (const TensorType& factor : s.operands) entries += static_cast<double>(element_count(factor.shape));
             return entries * static_cast<double>(s.operands[0].shape[0]);
           },
       .reference = lanewise(whole_tensors, [](auto& lane) { run_plan(lane, chain_plan(lane.signature.operands)); }),
       .examples = {{{{2, 3}, {3, 4}, {4, 2}}}}},
      {.name = "einsum",
       .on_whole = OnWhole::keeps,
       .most_operands = any_number,
       .attributes = {{"equation", Attribute::text, Attr()},
                      {"path", Attribute::integer_lists, Attr()},
                      {"inputs", Attribute::integer_lists, Attr()},
                      {"output", Attribute::integers, Attr()},
                      {"steps", Attribute::integer_lists, Attr()}},
       .shape_rule = einsum_rule,
       .access = einsum_access,
       .plan = plan_einsum,
       .detail = equation_text,
       .cost = einsum_cost,
       .least_work = einsum_products,
       .reference = lanewise(whole_tensors, [](auto& lane) { run_plan(lane, plan_einsum(lane.signature)); },
                             {.label = label_einsum}),
       .examples = {{{{2, 3, 4}, {4, 2, 3}}, {{"equation", "bij,jbk->kbi"}}},
                    {{{2, 3}, {3, 4}, {4, 2}},
                     {{"equation", "ij,jk,kl->il"}, {"path", std::vector<Indices>{{1, 2}, {0, 1}}}}},
                    {{{3, 2, 3}}, {{"equation", "iji->j"}}},
                    {{{3, 3}, {3}}, {{"equation", "ii,i->i"}}},
                    {{{2, 1}, {4, 2, 3}}, {{"equation", "ij,pqj->pqi"}}},
                    {{{2, 3}}, {{"equation", "ij->iji"}}}}},
  };
}

}  // namespace assay
