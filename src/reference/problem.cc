#include "reference/problem.h"

#include <algorithm>

#include "program/expansion.h"
#include "reference/evaluate.h"

namespace assay {
namespace {

// A free sign stays the same in all of this many draws only once in 65,536 times.
constexpr int gauge_draws = 16;
// Up to this work, the draws are cheap in wide arithmetic, which neither overflows nor hides a small dependence.
constexpr double most_wide_work = 1e5;
constexpr int wide_bits = 192;

// A share of the tensor's largest element. A program's own gradient is a finite difference, and has fewer digits.
Extended gauge_tolerance(const Program& program, bool is_wide) {
  return is_wide && !has_own_gradient(program) ? 1e-30 : 1e-9;
}

// An output can vanish at the inputs and still depend on the gauge beside them, as its derivative then does.
template <Real R>
Arrays<R> nearby_inputs(const Case& test) {
  Arrays<R> inputs = to_arrays<R>(test.inputs);
  Random random(0, "nearby");
  for (const Slot& slot : slots_of(test, Check::vjp)) {
    const double largest = largest_magnitude(test.inputs[slot.position]);
    const double reach = (largest > 0 ? largest : 1) / 1024;
    for (Index i = 0; i < size_of(inputs[slot.position]); ++i) {
      const double re = random.uniform(-reach, reach);
      nudge(inputs[slot.position], i, Complex<R>(re, random.uniform(-reach, reach)));
    }
  }
  return inputs;
}

template <Real R>
void mark_gauge_dependent(const Plan& plan, const Arrays<R>& inputs, std::vector<std::vector<bool>>& marks) {
  const Extended tolerance = gauge_tolerance(plan.program(), std::same_as<R, Wide>);
  Perturbation none;
  const Arrays<R> plain = evaluate(plan, inputs, none);
  for (int draw = 0; draw < gauge_draws; ++draw) {
    Perturbation choice(Perturbation::gauge, draw);
    const Arrays<R> other = evaluate(plan, inputs, choice);
    for (std::size_t k = 0; k < plain.size(); ++k) {
      const Extent extent = extent_of(plain[k]);
      for (Index i = 0; i < size_of(plain[k]); ++i) {
        const Extended change = std::abs(extended_at(other[k], i) - extended_at(plain[k], i));
        if (change > tolerance * extent.largest) marks[k][i] = true;
      }
    }
  }
}

template <Real R>
void mark_gauge_dependent(const Case& test, const Plan& plan, std::vector<std::vector<bool>>& marks) {
  mark_gauge_dependent(plan, to_arrays<R>(test.inputs), marks);
  mark_gauge_dependent(plan, nearby_inputs<R>(test), marks);
}

std::shared_ptr<const Case> expanded_case(const Case& test) {
  if (!uses_op(test.program, is_composite)) return nullptr;
  auto copy = std::make_shared<Case>(test);
  copy->program = expanded(test.program);
  return copy;
}

}  // namespace

bool ranks_an_input(const Function& entry, const Node& node) {
  if (node.kind != Node::table_op || node.op->order_ties == nullptr || node.in[0] >= entry.parameters) return false;
  const auto reads_positions = [&](const Node& other) { return std::ranges::count(other.in, node.out.back()) > 0; };
  return std::ranges::none_of(entry.nodes, reads_positions);
}

Problem::Problem(const Case& test, bool uses_cache)
    : expanded_(expanded_case(test)),
      test_(expanded_ ? expanded_.get() : &test),
      uses_cache_(uses_cache),
      work_(evaluation_work(test_->program)),
      factorises_(assay::factorises(test_->program)) {
  for (const Function& function : test.program.functions) {
    for (const Node& node : function.nodes) {
      const bool is_undone = &function == &test.program.entry() && ranks_an_input(function, node);
      has_free_ties_ |= node.kind == Node::table_op && node.op->has_free_ties && !is_undone;
    }
  }
  for (const Function& function : test_->program.functions) {
    for (const auto& [node, feeder] : jump_feeders(function)) quantises_ |= feeder.kind == JumpFeeder::fraction;
    for (const Node& node : function.nodes) {
      op_count_ += node.kind == Node::constant ? 0 : 1;
      is_exact_ &= node.kind != Node::value_and_grad;
      if (node.kind != Node::table_op) continue;
      mixes_elements_ |= assay::mixes_elements(*node.op);
      is_exact_ &= node.op->rounding == Rounding::none ||
                   (node.op->is_exact_with != nullptr && node.op->is_exact_with(node.attrs));
      has_gauge_ |= node.op->gauge != nullptr;
    }
  }
}

const Plan& Problem::plan() {
  if (!plan_) plan_.emplace(test_->program);
  return *plan_;
}

CaseCache& Problem::cache() { return cache_ ? *cache_ : cache_.emplace(content_hash(*test_)); }

const std::vector<Grouping>& Problem::groupings() {
  return groupings_ ? *groupings_ : groupings_.emplace(input_groupings(*test_, plan()));
}

bool Problem::has_masked_output() {
  if (has_masked_output_) return *has_masked_output_;
  if (std::ranges::none_of(test_->inputs, has_mask) || has_own_gradient(test_->program))
    return has_masked_output_.emplace(false);
  Perturbation none;
  const Field outputs = to_field(evaluate(plan(), to_arrays<double>(test_->inputs), none));
  return has_masked_output_.emplace(std::ranges::count(outputs, ExtendedComplex(-infinity)) > 0);
}

bool has_mask(const Tensor& tensor) {
  for (Index i = 0; i < tensor.size(); ++i) {
    if (tensor.at(i) == -infinity) return true;
  }
  return false;
}

const std::vector<std::vector<bool>>& Problem::gauge_dependent() {
  if (!gauge_dependent_.empty()) return gauge_dependent_;
  for (const TensorType& type : test_->program.entry().output_types()) {
    gauge_dependent_.emplace_back(element_count(type.shape));
  }
  if (!has_gauge_) return gauge_dependent_;
  if (has_own_gradient(test_->program) || work_ <= most_wide_work) {
    const Precision precision(wide_bits);
    mark_gauge_dependent<Wide>(*test_, plan(), gauge_dependent_);
  } else {
    mark_gauge_dependent<double>(*test_, plan(), gauge_dependent_);
  }
  return gauge_dependent_;
}

}  // namespace assay
