#include "fuzz/generator.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "fuzz/composed_forms.h"
#include "program/op_case.h"
#include "reference/evaluate.h"

namespace assay {
namespace {

constexpr double wide_work = 3e4;
constexpr double float64_work = 1e6;
// A kernel's stated shapes may force this much.
constexpr double most_work = 1e8;
constexpr int attempts = 400;
// Derivatives at extreme values take thousands of bits.
constexpr Index most_extreme_elements = 70;
// Every other one of an op's first forms is the kind that shows most faults, since a short hunt gets no further.
constexpr Index surveying_turns = 12;
// Values cost little once a program is compiled, so each form gets this much work of further cases without derivatives.
constexpr double further_work = 3000;
constexpr int most_further_rounds = 3;

struct Outline {
  Form form;
  Case test;
  Scale scale = Scale::tiny;
  // How many forms of its op came before.
  Index turn = 0;

  [[nodiscard]] bool is_small() const { return scale == Scale::tiny || scale == Scale::generic; }
};

std::vector<Dtype> dtypes_for(const Op* op, std::vector<Dtype> dtypes) {
  if (op == nullptr) return dtypes;
  if (op->accepts == Accepts::boolean) return {Dtype::boolean};
  std::erase_if(dtypes, [&](Dtype dtype) { return !accepts(*op, dtype); });
  return dtypes;
}

// Every other case of a kernel is the one most likely to show a fault in its tiling or its formula.
bool is_plain_turn(const Target& target, Index number) { return target.kernel && number % 2 == 0; }

Scale drawn_scale(const Op* op, Dtype dtype, bool is_kernel, Random& random) {
  const bool reduces = op == nullptr || (op->reference->mixes_elements() && op->rounding == Rounding::relative);
  if (reduces && random.chance(is_half(dtype) ? 0.1 : 0.02)) return Scale::long_axis;
  if (random.chance(is_kernel ? 0.3 : 0.65)) return Scale::tiny;
  return random.choice(std::array{Scale::medium, Scale::medium, Scale::large, Scale::ragged});
}

double budget_for(Scale scale, Dtype dtype, const Op* op, Random& random) {
  const bool needs_wide = real_dtype(dtype) == Dtype::float64 || (op != nullptr && op->rounding == Rounding::backward);
  if (scale == Scale::long_axis && !needs_wide) return float64_work;
  // Derivatives are wide too.
  const bool is_large = scale == Scale::large || scale == Scale::ragged || scale == Scale::one_long;
  return needs_wide || !is_large || (scale != Scale::one_long && random.chance(0.4)) ? wide_work : float64_work;
}

Sketch kernel_sketch(const Form& form, Dtype dtype, Sizes& sizes) {
  const std::vector<Shape> shapes = form.accepted->draw(sizes);
  for (const Shape& shape : shapes) {
    if (static_cast<double>(element_count(shape)) > most_work / 20) throw InputError("is too large for the reference");
  }
  if (!form.traced) return {form, inputs_for(form.calls[0], dtype, shapes, sizes.random())};
  Sketch sketch{form};
  for (const Shape& shape : shapes) sketch.inputs.emplace_back(TensorType{dtype, shape});
  return sketch;
}

// Draws smaller and smaller shapes until the program takes them and the budget does.
Outline fitting_outline(const Target& target, const Op* op, Dtype dtype, Scale scale, Index turn, Random& random) {
  const double budget = budget_for(scale, dtype, op, random);
  std::optional<Outline> cheapest;
  std::string objection = "it is too large for the reference";
  double least_work = most_work;
  double cap = largest_tile;
  for (int attempt = 0; attempt < (cheapest ? attempts / 10 : attempts) && least_work > budget; ++attempt) {
    if (scale == Scale::long_axis && attempt == 3) scale = Scale::large;
    // Some ops fix a size, as `cross` does.
    if (!cheapest && attempt == attempts / 4) scale = Scale::tiny;
    Sizes sizes(scale, static_cast<Index>(cap), !target.kernel, random, turn / 2);
    cap = std::max(cap * 0.8, 7.0);
    try {
      Sketch sketch = target.kernel ? kernel_sketch(*target.kernel, dtype, sizes) : op_sketch(*op, dtype, sizes);
      if (!target.kernel && op->gauge && random.chance(0.6))
        sketch.form.as_invariants =
            !has_spare_basis(*op, resolve(*op, types_of(sketch.inputs), sketch.form.calls[0].attrs));
      Case test = sketch.form.case_for(std::move(sketch.inputs));
      const double work = evaluation_work(test.program);
      if (work >= least_work) continue;
      least_work = work;
      cheapest = {std::move(sketch.form), std::move(test), scale, turn};
    } catch (const InputError& error) {
      objection = error.what();
    }
  }
  if (!cheapest) throw InputError("no case can be drawn: {}", objection);
  return std::move(*cheapest);
}

// Lower orders always come along, so that a failure can be traced to the first derivative that is off.
std::vector<Check> drawn_checks(const Target& target, const Outline& outline, Random& random) {
  const Form& form = outline.form;
  const bool has_raw_factors = !form.traced && form.calls[0].op->gauge && !form.as_invariants;
  int order = random.choice(outline.scale == Scale::tiny || target.kernel ? std::array{1, 2, 2, 3, 3}
                                                                          : std::array{0, 0, 1, 1, 2});
  if (outline.scale == Scale::generic) order = outline.turn % 4 == 0 ? 2 : 3;
  order = std::max(order, derivative_order(std::ranges::min(target.checks, {}, derivative_order)));
  if (has_raw_factors || evaluation_work(outline.test.program) > wide_work) order = 0;
  std::vector<Check> checks = target.checks;
  std::erase_if(checks, [&](Check check) { return derivative_order(check) > order; });
  return checks;
}

std::vector<Filling> shuffled_fillings(const Case& test, Random& random) {
  const std::vector<Filling> all = fillings_for(test);
  std::vector<Filling> shuffled;
  for (const Index position : random.permutation(std::ssize(all))) shuffled.push_back(all[position]);
  return shuffled;
}

std::vector<Filling> drawn_fillings(const Target& target, const Outline& outline, Index number, Random& random) {
  if (is_plain_turn(target, number)) return {Filling::ordinary};
  if (outline.form.calls.size() > 1)
    return {Filling::ordinary, Filling::ordinary, Filling::ordinary, Filling::integers};
  std::vector<Filling> chosen = shuffled_fillings(outline.test, random);
  if (target.kernel) return {chosen[0]};
  if (outline.is_small()) return chosen;
  chosen.resize(outline.scale == Scale::medium ? 4 : 2);
  chosen[0] = Filling::ordinary;
  return chosen;
}

// Those of the cases that check the value alone.
std::vector<Filling> further_fillings(const Target& target, const Outline& outline, Random& random) {
  std::vector<Filling> chosen;
  if (target.kernel || outline.form.calls.size() > 1 || std::ranges::count(outline.test.checks, Check::value) == 0)
    return chosen;
  const double rounds = std::min<double>(further_work / evaluation_work(outline.test.program), most_further_rounds);
  for (int round = 1; round <= rounds; ++round)
    std::ranges::copy(shuffled_fillings(outline.test, random), std::back_inserter(chosen));
  return chosen;
}

Outline outline_of(const Target& target, const std::vector<const Op*>& pool, std::uint64_t seed, Index number,
                   Random& random) {
  const Index period = target.composed_period;
  if (period > 0 && number % period == period - 1 && !pool.empty()) {
    // What 16-bit rounding does over ten steps leaves too little signal.
    std::vector<Dtype> dtypes = target.dtypes;
    if (!std::ranges::all_of(dtypes, is_half)) std::erase_if(dtypes, is_half);
    try {
      Sketch sketch = composed_sketch(pool, random.choice(dtypes), random);
      return {sketch.form, sketch.form.case_for(std::move(sketch.inputs))};
    } catch (const InputError&) {
      if (period == 1) throw;
    }
  }
  const Op* op = target.kernel && !target.kernel->traced ? target.kernel->calls[0].op : nullptr;
  Index turn = number;
  if (!target.kernel) {
    const Index single = number - (period > 1 ? number / period : 0);
    turn = single / std::ssize(target.ops);
    const Indices order = Random(seed, fmt::format("sweep {}", turn)).permutation(std::ssize(target.ops));
    op = target.ops[order[single % std::ssize(target.ops)]];
  }
  // Each run of turns has every dtype once.
  const std::vector<Dtype> dtypes = dtypes_for(op, target.dtypes);
  const Index count = std::ssize(dtypes);
  const Indices order =
      Random(seed, fmt::format("{} {}", op != nullptr ? op->name : "", turn / count)).permutation(count);
  const Dtype dtype = dtypes[order[turn % count]];
  Scale scale = drawn_scale(op, dtype, target.kernel.has_value(), random);
  if (!target.kernel && turn < surveying_turns && turn % 2 == 0) scale = Scale::generic;
  if (is_plain_turn(target, number)) scale = Scale::one_long;
  return fitting_outline(target, op, dtype, scale, turn, random);
}

}  // namespace

JudgingOptions hunting_options(std::uint64_t seed) {
  return {.seed = seed, .work_limit = wide_work, .float64_allowance = most_work / wide_work, .uses_cache = false};
}

bool takes_any(const Op& op, const std::vector<Dtype>& dtypes) { return !dtypes_for(&op, dtypes).empty(); }

std::vector<Drawn> draw_cases(const Target& target, const std::vector<const Op*>& pool, std::uint64_t seed,
                              Index number) {
  Random random(seed, fmt::format("form {}", number));
  Outline outline = outline_of(target, pool, seed, number, random);
  outline.test.checks = drawn_checks(target, outline, random);
  std::vector<Filling> fillings = drawn_fillings(target, outline, number, random);
  const Index with_derivatives = std::ssize(fillings);
  std::ranges::copy(further_fillings(target, outline, random), std::back_inserter(fillings));
  std::vector<Drawn> cases;
  for (const Filling& filling : fillings) {
    Case test = &filling == &fillings.back() ? std::move(outline.test) : outline.test;
    test.name = outline.form.topic();
    fill_inputs(test, filling, random);
    if (outline.form.calls.size() > 1 && !is_tame(outline.form, test.inputs)) continue;
    const bool is_costly = is_extreme(filling) && test.inputs[0].size() > most_extreme_elements;
    const bool is_differentiable =
        std::ranges::any_of(test.program.entry().output_types(), is_floating, &TensorType::dtype);
    if (is_costly || filling == Filling::nonfinite || !is_differentiable ||
        &filling - fillings.data() >= with_derivatives)
      std::erase_if(test.checks, [](Check check) { return check != Check::value; });
    if (std::ranges::any_of(test.checks, derivative_order)) {
      draw_probes(test, random.bits());
      if (!is_extreme(filling) && random.chance(0.25)) scale_probes(test, random);
    }
    test.layouts.resize(test.inputs.size());
    for (MemoryLayout& layout : test.layouts) {
      const bool may_be_compact = std::ranges::count(target.layouts, MemoryLayout::compact) > 0;
      layout = may_be_compact && random.chance(0.5) ? MemoryLayout::compact : random.choice(target.layouts);
    }
    if (test.checks.empty()) continue;
    const bool is_empty = std::ranges::all_of(test.inputs, [](const Tensor& input) { return input.size() == 0; });
    cases.push_back({outline.form, std::move(test), filling});
    // Other values would make the same case.
    if (is_empty) break;
  }
  return cases;
}

}  // namespace assay
