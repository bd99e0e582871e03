#include "fuzz/generator.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/lists.h"
#include "fuzz/composed_forms.h"
#include "fuzz/outline.h"
#include "program/invariants.h"
#include "reference/evaluate.h"

namespace assay {
namespace {

// Derivatives at extreme values take thousands of bits.
constexpr Index most_extreme_elements = 70;
// Values cost little once a program is compiled, so each form gets this much work of further cases without derivatives.
constexpr double further_work = 3000;
constexpr int most_further_rounds = 3;
constexpr double usual_derivative_work = 1500;
constexpr Index thorough_forms = 4;

bool is_derivative(Check check) { return check != Check::value; }

// Lower orders always come along, so that a failure can be traced to the first derivative that is off.
std::vector<Check> drawn_checks(const Target& target, const Outline& outline, Index number, Random& random) {
  if (target.kernel) return target.checks;
  int order = random.choice(outline.scale == Scale::tiny ? std::array{1, 2, 2, 3, 3} : std::array{0, 0, 1, 1, 2});
  if (outline.scale == Scale::generic) order = outline.turn % 4 == 0 ? 2 : 3;
  // A hunt's first forms start with the third order instead, so that even a short hunt decides each check.
  if (outline.scale == Scale::generic && number < thorough_forms) order = outline.turn == 0 ? 3 : 2;
  if (outline.scale == Scale::past_limit) order = 1;
  order = std::max(order, derivative_order(std::ranges::min(target.checks, {}, derivative_order)));
  const bool has_raw_factors = outline.form.calls[0].op->gauge && !outline.form.as_invariants;
  if (has_raw_factors) order = 0;
  if (evaluation_work(outline.test.program) > wide_work) order = std::min(order, 1);
  std::vector<Check> checks = target.checks;
  std::erase_if(checks, [&](Check check) { return derivative_order(check) > order; });
  return checks;
}

std::vector<Filling> shuffled_fillings(const Case& test, Random& random) {
  const std::vector<Filling> all = fillings_for(test);
  return mapped(random.permutation(std::ssize(all)), [&](Index position) { return all[position]; });
}

// A kernel has one case for each form. It gets every kind of values in turn, so that none is left to chance.
Filling toured_filling(const Outline& outline, std::uint64_t seed, Index number) {
  const Case& test = outline.test;
  const Index stop = number / 2;
  const std::vector<Filling> all = fillings_for(test);
  Random tour(seed, fmt::format("tour {}", stop / std::ssize(all)));
  const Filling filling = all[tour.permutation(std::ssize(all))[stop % std::ssize(all)]];
  const bool has_nans = filling == Filling::nonfinite || filling == Filling::stray_nan;
  return has_nans && is_spared_nan(outline.form, test) ? Filling::masked : filling;
}

std::vector<Filling> library_fillings(const Outline& outline, Random& random) {
  if (outline.form.calls.size() > 1)
    return {Filling::ordinary, Filling::ordinary, Filling::ordinary, Filling::integers};
  if (outline.scale == Scale::long_reduction) return {Filling::ordinary, Filling::positive};
  std::vector<Filling> chosen = shuffled_fillings(outline.test, random);
  std::iter_swap(chosen.begin(), std::ranges::find(chosen, Filling::ordinary));
  if (!outline.is_small()) chosen.resize(outline.scale == Scale::medium ? 4 : 2);
  return chosen;
}

// The fillings of a form's further cases, which check only the value.
std::vector<Filling> further_fillings(const Outline& outline, Random& random) {
  std::vector<Filling> chosen;
  if (outline.form.calls.size() > 1 || std::ranges::count(outline.test.checks, Check::value) == 0) return chosen;
  // An op's first form gets one round fewer, so that its long axes still come within its first 100 cases.
  const double most = outline.turn == 0 ? most_further_rounds - 1 : most_further_rounds;
  const double rounds = std::min(further_work / evaluation_work(outline.test.program), most);
  for (int round = 1; round <= rounds; ++round)
    std::ranges::copy(shuffled_fillings(outline.test, random), std::back_inserter(chosen));
  return chosen;
}

// Whether to check derivatives, which are slow for a large case. Cases drawn for that purpose always do. The others do
// so at random, at a rate that costs `usual_derivative_work` on average.
bool affords_derivatives(const Outline& outline, Filling filling, Random& random) {
  const bool is_for_derivatives = outline.form.accepted && outline.scale != Scale::past_limit &&
                                  (filling == Filling::masked || filling == Filling::kinks);
  return outline.needs_derivatives || (!outline.form.accepted && outline.is_small()) || is_for_derivatives ||
         random.chance(usual_derivative_work / derivative_work(outline.test));
}

MemoryLayout drawn_layout(const std::vector<MemoryLayout>& layouts, Random& random) {
  const bool may_be_compact = std::ranges::count(layouts, MemoryLayout::compact) > 0;
  return layouts.empty() || (may_be_compact && random.chance(0.5)) ? MemoryLayout::compact : random.choice(layouts);
}

void draw_layouts(const Target& target, Case& test, Index number, Random& random) {
  std::vector<MemoryLayout> of_inputs = target.layouts;
  std::erase(of_inputs, MemoryLayout::expanded);
  test.layouts.resize(test.inputs.size());
  // A module owns its parameters, so no caller can make views of them.
  const std::size_t arguments = test.inputs.size() - (target.kernel ? target.kernel->parameter_count() : 0);
  for (MemoryLayout& layout : std::span(test.layouts).first(arguments)) layout = drawn_layout(of_inputs, random);
  if (std::ranges::none_of(test.checks, is_gradient)) return;
  test.cotangent_layouts.resize(test.output_names.size());
  const bool is_toured = target.kernel && number % 2 == 0;
  for (MemoryLayout& layout : test.cotangent_layouts)
    layout = is_toured ? target.layouts[number / 2 % std::ssize(target.layouts)] : drawn_layout(target.layouts, random);
}

// Whether a kernel's case gets a sparse cotangent. The even-numbered and the large ones must show a fault in any one
// element. At other values a right rule can multiply a zero by a slope that has overflowed.
bool takes_zeros(const Drawn& drawn, Index number) {
  return number % 2 == 1 && (drawn.filling == Filling::ordinary || drawn.filling == Filling::positive) &&
         std::ranges::any_of(drawn.test.checks, is_gradient) && derivative_work(drawn.test) <= wide_work;
}

// Adds a name, layouts and probes to a case that has its inputs, and appends it, unless it has no checks.
void add_case(const Target& target, Drawn drawn, Index number, std::vector<Drawn>& cases, Random& random) {
  Case& test = drawn.test;
  if (test.checks.empty()) return;
  test.name = drawn.form.topic();
  test.are_checks_named = target.are_checks_named;
  draw_layouts(target, test, number, random);
  if (std::ranges::any_of(test.checks, is_derivative)) {
    draw_probes(test, random.bits());
    if (!is_extreme(drawn.filling) && random.chance(0.25)) scale_probes(test, random);
    if (target.kernel && takes_zeros(drawn, number)) thin_cotangent(test, random);
  }
  cases.push_back(std::move(drawn));
}

bool has_derivatives(const Case& test, Filling filling) {
  const bool is_costly = is_extreme(filling) && test.inputs[0].size() > most_extreme_elements;
  return !is_costly && filling != Filling::nonfinite && filling != Filling::stray_nan && is_differentiable(test);
}

void amplify(Case& test, const Form& form, double gain) {
  for (Tensor& input : std::span(test.inputs).first(test.inputs.size() - form.parameter_count())) {
    for (Index i = 0; is_floating(input.dtype()) && i < input.size(); ++i) input.set(i, gain * input.at(i));
  }
}

// A function may refuse values, as it may shapes.
bool takes_values(TracedFunction& function, Case& test) {
  try {
    function.follow_values(test);
    validate_indices(test.program, test.inputs);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

void add_cases(const Target& target, Outline outline, std::uint64_t seed, Index number, std::vector<Drawn>& cases,
               Random& random) {
  outline.test.checks = drawn_checks(target, outline, number, random);
  std::vector<Filling> fillings = outline.filling ? std::vector{*outline.filling}
                                  : target.kernel ? std::vector{toured_filling(outline, seed, number)}
                                                  : library_fillings(outline, random);
  const std::size_t with_derivatives = fillings.size();
  if (!target.kernel && !outline.filling)
    std::ranges::copy(further_fillings(outline, random), std::back_inserter(fillings));
  const Form& form = outline.form;
  for (std::size_t i = 0; i < fillings.size(); ++i) {
    Case test = outline.test;
    fill_inputs(test, fillings[i], form.values.get(), random, form.parameter_count());
    if (fillings[i] == Filling::ordinary && target.gain != 1 && !form.values) amplify(test, form, target.gain);
    if (form.calls.size() > 1 && !is_tame(form, test.inputs)) continue;
    if (form.values && !form.values->allows(test.inputs)) continue;
    if (form.traced && !takes_values(*form.traced, test)) continue;
    if (i >= with_derivatives || !has_derivatives(test, fillings[i]) ||
        !affords_derivatives(outline, fillings[i], random))
      std::erase_if(test.checks, is_derivative);
    const bool is_empty = std::ranges::all_of(test.inputs, [](const Tensor& input) { return input.size() == 0; });
    const bool differentiates_kernel = target.kernel && std::ranges::any_of(test.checks, is_derivative);
    if (std::optional<Case> observed =
            differentiates_kernel ? through_invariants(test, invariants_seed) : std::nullopt) {
      Drawn drawn{form, std::move(*observed), fillings[i]};
      drawn.form.as_invariants = true;
      add_case(target, std::move(drawn), number, cases, random);
      std::erase_if(test.checks, is_derivative);
    }
    add_case(target, {form, std::move(test), fillings[i]}, number, cases, random);
    // Other values would make the same case.
    if (is_empty) break;
  }
}

}  // namespace

JudgingOptions hunting_options(std::uint64_t seed) {
  return {.seed = seed, .work_limit = wide_work, .uses_cache = false};
}

bool takes_any(const Op& op, const std::vector<Dtype>& dtypes) { return !dtypes_for(&op, dtypes).empty(); }

bool is_spared_nan(const Form& form, const Case& test) {
  return form.accepted && !form.values && uses_op(test.program, &Op::gives_weights) &&
         uses_op(test.program, [](const Op& op) { return op.kind == OpKind::contraction; });
}

bool is_differentiable(const Case& test) {
  const auto varies = [&](Index k) {
    return is_floating(test.inputs[k].dtype()) && std::ranges::count(test.fixed_inputs, k) == 0;
  };
  return std::ranges::any_of(counting(std::ssize(test.inputs)), varies) &&
         std::ranges::any_of(test.program.entry().output_types(), is_floating, &TensorType::dtype);
}

std::vector<Drawn> draw_cases(const Target& target, const std::vector<const Op*>& pool, std::uint64_t seed,
                              Index number) {
  Random random(seed, fmt::format("form {}", number));
  std::vector<Drawn> cases;
  for (Outline& outline : outlines_of(target, pool, seed, number, random))
    add_cases(target, std::move(outline), seed, number, cases, random);
  return cases;
}

}  // namespace assay
