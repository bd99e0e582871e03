#include "judge/circumstances.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include "judge/declarations.h"
#include "judge/standardising.h"
#include "reference/evaluate.h"
#include "reference/stencil.h"

namespace assay {
namespace {

// CPUs compute float16 in float32, where its subnormals are normal.
bool is_subnormal(std::complex<double> z, Dtype dtype) {
  const auto is_below_range = [&](double x) {
    return x != 0 && std::abs(x) < smallest_normal(accumulator_dtype(dtype));
  };
  return is_below_range(z.real()) || is_below_range(z.imag());
}

// The backward pass of a sum or a mean gives each term the same number, as an expanded cotangent does.
bool repeats_cotangent(const Function& function, const Node& node) {
  const Op& op = *node.op;
  const bool is_plain =
      op.rounding == Rounding::relative && op.textbook.power == 0 && op.textbook.use_of_result == Textbook::none;
  return op.kind == OpKind::elementwise && is_plain && node.in.size() == 1 &&
         element_count(function.values[node.out[0]].shape) < element_count(function.values[node.in[0]].shape);
}

Causes huge_inputs(const Case& test) {
  double count = 1;
  for (const Tensor& input : test.inputs) count = std::max(count, static_cast<double>(input.size()));
  const bool adds_squares = standardises(test.program);
  return input_causes(test, [&](std::complex<double> z, Dtype dtype) {
    const double size = z.imag() == 0 ? std::abs(z.real()) : std::abs(z);
    const double most = largest_finite(accumulator_dtype(dtype)) / count;
    return std::isfinite(size) && size > (adds_squares ? std::sqrt(most) / 2 : most);
  });
}

// A huge weight or bias spoils only its own element.
Causes huge_rows(const Problem& problem) {
  const Case& test = problem.test();
  if (!problem.is_single_op() || !standardises(test.program)) return {};
  Causes causes = huge_inputs(test);
  for (ValueId k = 0; k < std::ssize(causes.inputs); ++k) {
    if (k != test.program.entry().nodes.back().in.at(0)) causes.inputs[k].assign(causes.inputs[k].size(), false);
  }
  return causes;
}

Causes extreme_powers(Problem& problem, int order) {
  const auto forms_power = [](const std::string& name) { return op_named(name).textbook.power > 0; };
  if (std::ranges::none_of(ops_used(problem.test().program), forms_power)) return {};
  const Dtype dtype = accumulator_dtype(coarsest_dtype(problem.test().program));
  return operand_causes(problem, [&](const Node& node, std::size_t /*position*/, const Array<Wide>& operand,
                                     const Arrays<Wide>& results) {
    const Textbook& form = node.op->textbook;
    Flags flags(form.power > 0 ? size_of(operand) : 0);
    // The quotient rule squares its divisor at each further order.
    const int power = form.power + 2 * (order - 1);
    const auto underflows = [&](Extended size) {
      return size > 0 && std::pow(size, power) < 4 * smallest_normal(dtype);
    };
    // A norm divides by a power of its result, so one small element does no harm there.
    const bool may_underflow =
        form.divides_by_power && (!mixes_elements(*node.op) || underflows(extent_of(results[0]).smallest));
    for (Index i = 0; i < std::ssize(flags); ++i) {
      const Extended size = std::abs(extended_at(operand, i));
      flags[i] = std::pow(size, power) > largest_finite(dtype) / 4 || (may_underflow && underflows(size));
    }
    return flags;
  });
}

// The nodes whose first operand has been through rounding. Any other's zeros have the sign that the case gave them.
std::set<const Node*> readers_of_rounded_values(const Program& program) {
  std::set<const Node*> readers;
  for (const Function& function : program.functions) {
    std::vector<bool> is_rounded(function.values.size(), &function != &program.entry());
    for (const Node& node : function.nodes) {
      const bool rounds = node.calls_function() || (node.op != nullptr && node.op->rounding != Rounding::none);
      const bool reads_rounded = std::ranges::any_of(node.in, [&](ValueId id) { return is_rounded[id]; });
      // A real number that is made complex gets +0, however it came about.
      const bool reads_complex = std::ranges::any_of(function.types_of(node.in), is_complex, &TensorType::dtype);
      for (const ValueId id : node.out) is_rounded[id] = rounds || (reads_rounded && reads_complex);
      if (!node.in.empty() && is_rounded[node.in[0]] && is_complex(function.values[node.in[0]].dtype))
        readers.insert(&node);
    }
  }
  return readers;
}

// Nearer to it, every formula for the logarithm of a sum of exponentials gives the principal branch.
Flags far_from_real_axis(const Array<Wide>& operand) {
  Flags flags(size_of(operand));
  for (Index i = 0; i < std::ssize(flags); ++i)
    flags[i] = std::abs(extended_at(operand, i).imag()) >= std::numbers::pi / 2;
  return flags;
}

Causes on_branch_cuts(Problem& problem) {
  const Program& program = problem.test().program;
  if (!uses_op(program, [](const Op& op) { return !op.cuts.empty() || op.has_free_branch; })) return {};
  const std::set<const Node*> readers = readers_of_rounded_values(program);
  // The judge puts an output on the truth's branch, but it cannot do so for a value that later ops read.
  const auto is_read = [&](const Node& node) {
    return program.functions.size() > 1 || std::ranges::any_of(program.entry().nodes, [&](const Node& other) {
             return std::ranges::count(other.in, node.out[0]) > 0;
           });
  };
  const Extended reach = 4 * epsilon(coarsest_dtype(program));
  return operand_causes(problem, [&](const Node& node, std::size_t position, const Array<Wide>& operand,
                                     const Arrays<Wide>& /*results*/) {
    if (node.op->has_free_branch) return is_read(node) ? far_from_real_axis(operand) : Flags();
    Flags flags(position == 0 && readers.contains(&node) ? size_of(operand) : 0);
    for (Index i = 0; i < std::ssize(flags); ++i) {
      const ExtendedComplex z = extended_at(operand, i);
      flags[i] = std::ranges::any_of(node.op->cuts, [&](const BranchCut& cut) {
        const ExtendedComplex along = (z - ExtendedComplex(cut.start)) / ExtendedComplex(cut.way);
        return along.real() > 0 && std::abs(along.imag()) <= reach * std::abs(z);
      });
    }
    return flags;
  });
}

Causes huge_outputs(Problem& problem) {
  const Case& test = problem.test();
  if (has_own_gradient(test.program)) return {};
  Perturbation none;
  const Arrays<double> values = evaluate(problem.plan(), to_arrays<double>(test.inputs), none);
  Causes causes;
  bool is_found = false;
  for (const TensorType& type : test.program.entry().output_types()) {
    const Array<double>& output = values[causes.outputs.size()];
    Flags& flags = causes.outputs.emplace_back(size_of(output));
    for (Index i = 0; i < std::ssize(flags) && is_floating(type.dtype); ++i) {
      const ExtendedComplex value = extended_at(output, i);
      flags[i] = std::max(std::abs(value.real()), std::abs(value.imag())) > largest_finite(type.dtype);
      is_found |= flags[i];
    }
  }
  return is_found ? causes : Causes();
}

bool has_mostly_one_sign(const std::vector<std::optional<Tensor>>& probes) {
  std::complex<double> total;
  double magnitudes = 0;
  for (const std::optional<Tensor>& probe : probes) {
    if (!probe) continue;
    for_each_element(*probe, [&](auto x) {
      total += x;
      magnitudes += std::abs(x);
    });
  }
  return !(std::abs(total) < magnitudes / 2);
}

bool has_any(const Flags& flags) { return std::ranges::count(flags, true) > 0; }

}  // namespace

Circumstances::Circumstances(Problem& problem, Check check, bool can_scan)
    : problem_(&problem), check_(check), can_scan_(can_scan) {}

bool Circumstances::reaches(Cause cause, Index element) { return reached_by(cause)[element]; }
bool Circumstances::reaches(const Declaration& declaration, Index element) { return reached_by(declaration)[element]; }
bool Circumstances::reaches_any(Cause cause) { return has_any(reached_by(cause)); }
bool Circumstances::reaches_any(const Declaration& declaration) { return has_any(reached_by(declaration)); }

const std::string& Circumstances::singularity() { return singularities().description; }

const Flags& Circumstances::reached_by(Cause cause) {
  if (!reached_.contains(cause)) reached_[cause] = elements_reached(*problem_, check_, causes_of(cause));
  return reached_[cause];
}

const Flags& Circumstances::reached_by(const Declaration& declaration) {
  const auto [found, is_new] = declared_.try_emplace({declaration.op, declaration.kind});
  if (is_new) {
    found->second =
        elements_reached(*problem_, check_, can_scan_ ? declared_causes(*problem_, check_, declaration) : Causes());
  }
  return found->second;
}

Causes Circumstances::causes_of(Cause cause) {
  const Case& test = problem_->test();
  switch (cause) {
    case nan_input:
      return input_causes(test, [](std::complex<double> z, Dtype /*dtype*/) { return has_nan(z); });
    case infinite_input:
      return input_causes(
          test, [](std::complex<double> z, Dtype /*dtype*/) { return std::isinf(z.real()) || std::isinf(z.imag()); });
    case subnormal_input:
      return input_causes(test, is_subnormal);
    case huge_input:
      return huge_inputs(test);
    case huge_row:
      return huge_rows(*problem_);
    case extreme_power:
      return can_scan_ && check_ != Check::value ? extreme_powers(*problem_, derivative_order(check_)) : Causes();
    case huge_output:
      return check_ != Check::value ? huge_outputs(*problem_) : Causes();
    case branch_cut:
      return can_scan_ ? on_branch_cuts(*problem_) : Causes();
    case kink:
      return singularities().kinks;
    case pole:
      return singularities().poles;
    case steep:
      break;
  }
  return singularities().steep;
}

const Singularities& Circumstances::singularities() {
  if (!singularities_) singularities_ = can_scan_ ? find_singularities(*problem_, check_) : Singularities();
  return *singularities_;
}

bool Circumstances::varies_nonfinite_input(Index element) {
  if (!is_gradient(check_)) return false;
  for (const Slot& slot : slots_of(problem_->test(), check_)) {
    const Tensor& input = problem_->test().inputs[slot.position];
    if (element < input.size()) return !is_finite(input.at(element));
    element -= input.size();
  }
  return false;
}

std::optional<ExtendedComplex> Circumstances::value_without_nans(Index element) {
  if (check_ != Check::value || has_own_gradient(problem_->test().program)) return std::nullopt;
  if (without_nans_.empty()) {
    const auto beyond_all = static_cast<double>(2 * extent_of(problem_->test().inputs).largest + 2.25);
    for (const double number : {beyond_all, -beyond_all, 0.375}) {
      std::vector<Tensor> inputs = problem_->test().inputs;
      for (Tensor& input : inputs) {
        for (Index i = 0; i < input.size(); ++i) {
          if (has_nan(input.at(i))) input.set(i, number);
        }
      }
      Perturbation none;
      without_nans_.push_back(evaluate(problem_->plan(), to_arrays<double>(inputs), none));
    }
  }
  std::size_t output = 0;
  for (; element >= size_of(without_nans_[0][output]); ++output) element -= size_of(without_nans_[0][output]);
  const ExtendedComplex value = extended_at(without_nans_[0][output], element);
  const bool is_unmoved = std::ranges::all_of(without_nans_, [&](const Arrays<double>& outputs) {
    const ExtendedComplex other = extended_at(outputs[output], element);
    // An infinite weight on a convolution's padding gives NaN too, which a library may skip with the others.
    return other == value || (problem_->has_composite_op() && has_nan(other) && has_nan(value));
  });
  return is_unmoved ? std::optional(value) : std::nullopt;
}

double Circumstances::longest_backward_sum(std::size_t slot) {
  if (!is_gradient(check_)) return 0;
  const Case& test = problem_->test();
  // A cotangent that repeats along an axis has one sign in every sum along it.
  const auto repeats = [&](Index k) { return test.cotangent_layout(k) == MemoryLayout::expanded; };
  if (!has_one_sign_)
    has_one_sign_ =
        has_mostly_one_sign(test.cotangent) || std::ranges::any_of(counting(std::ssize(test.cotangent)), repeats);

  const Function& entry = test.program.entry();
  const std::size_t input = slots_of(test, check_)[slot].position;
  std::vector<bool> is_copy(entry.values.size());
  std::vector<bool> is_derived(entry.values.size());
  is_copy[input] = true;
  double terms = 0;
  bool is_summed_later = false;
  for (const Node& node : entry.nodes) {
    if (node.kind != Node::table_op) continue;
    const bool reads_copy = std::ranges::any_of(node.in, [&](ValueId id) { return is_copy[id]; });
    const bool reads_derived = std::ranges::any_of(node.in, [&](ValueId id) { return is_derived[id]; });
    if (reads_copy) terms = std::max(terms, cost_of(*node.op, entry.signature_of(node)));
    is_summed_later |= reads_derived && repeats_cotangent(entry, node);
    for (const ValueId id : node.out) {
      is_copy[id] = reads_copy && node.op->rounding == Rounding::none;
      is_derived[id] = !is_copy[id] && (reads_copy || reads_derived);
    }
  }
  if (!*has_one_sign_ && !is_summed_later) return 0;
  return terms / static_cast<double>(std::max<Index>(test.inputs[input].size(), 1));
}

}  // namespace assay
