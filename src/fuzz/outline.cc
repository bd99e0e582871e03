#include "fuzz/outline.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <functional>

#include "base/error.h"
#include "base/lists.h"
#include "base/progress.h"
#include "fuzz/composed_forms.h"
#include "program/expansion.h"
#include "reference/evaluate.h"

namespace assay {
namespace {

constexpr double float64_work = 1e6;
// The most work for a case with a long axis, where the work grows faster than the axis.
constexpr double long_work = 1e7;
// The most elements in an input or a result of a case with a long axis, and of any other drawn for its sizes.
constexpr Index most_long_elements = 1 << 22;
constexpr Index most_stretched_elements = 1 << 24;
// The most work for any other long case.
constexpr double utmost_work = 2e8;
// The most `fast_work` in a case of a model's size. It allows a product of 4,160 × 1,040 by 1,040 × 1,040.
constexpr double most_model_work = 3e7;
// Only the shapes that a kernel's author states can force an input this large.
constexpr double most_input_elements = 1 << 26;
constexpr int attempts = 400;
// In an op's first turns, every other form is `generic`, which shows most faults. A short hunt gets no further.
constexpr Index surveying_turns = 12;
// A kernel's first cases are cheap ones, which give each axis many tiles. Axes past a limit come only after them.
constexpr Index opening_cases = 8;
// Among a kernel's first cases, the even-numbered ones check derivatives, with each layout of the cotangent in turn.
constexpr Index differentiated_cases = 10;

// A size at which blocks, grids or 16-bit counters commonly end, and the values that an axis past it gets.
struct Limit {
  Index size;
  Filling filling;
};
// The largest is second, so that even a kernel with many axes gets it soon.
constexpr std::array<Limit, 3> limits{
    {{4096, Filling::ordinary}, {65536, Filling::positive}, {8192, Filling::ordinary}}};

using Sketcher = std::function<Sketch(Sizes&)>;

// What one form is drawn from.
struct Turn {
  const Target* target;
  // Null for a traced function.
  const Op* op;
  Dtype dtype;
  // How many forms of the op came before.
  Index count;
};

Scale drawn_scale(const Turn& turn, Random& random) {
  const Op* op = turn.op;
  const bool reduces = op == nullptr || (mixes_elements(*op) && op->rounding == Rounding::relative);
  if (reduces && random.chance(is_half(turn.dtype) ? 0.1 : 0.02)) return Scale::long_reduction;
  if (random.chance(turn.target->kernel ? 0.3 : 0.65)) return Scale::tiny;
  return random.choice(std::array{Scale::medium, Scale::medium, Scale::large, Scale::ragged});
}

double budget_for(const Turn& turn, Scale scale, Random& random) {
  const bool needs_wide =
      real_dtype(turn.dtype) == Dtype::float64 || (turn.op != nullptr && turn.op->rounding == Rounding::backward);
  if (scale == Scale::long_reduction && !needs_wide) return float64_work;
  const bool may_need_derivatives = turn.target->kernel && (turn.count < differentiated_cases || turn.count % 2 == 1) &&
                                    std::ranges::any_of(turn.target->checks, derivative_order);
  const double most = may_need_derivatives ? wide_work / 2 : float64_work;
  if (may_need_derivatives && needs_wide) return wide_work / 8;
  const bool is_large = scale == Scale::large || scale == Scale::ragged || scale == Scale::one_long;
  return needs_wide || !is_large || (scale != Scale::one_long && random.chance(0.4)) ? std::min(wide_work, most) : most;
}

Sketch kernel_sketch(const Form& form, Dtype dtype, Sizes& sizes) {
  const std::vector<Shape> shapes = form.accepted->draw(sizes);
  for (const Shape& shape : shapes) {
    if (static_cast<double>(element_count(shape)) > most_input_elements)
      throw InputError("it is too large for the reference");
  }
  return {form, form.traced ? form.traced->inputs_for(dtype, shapes, sizes.random())
                            : inputs_for(form.calls[0], dtype, shapes, sizes.random())};
}

Sketch library_sketch(const Turn& turn, const Example& example, Sizes& sizes) {
  Sketch sketch = op_sketch(*turn.op, example, turn.dtype, sizes);
  // Raw factors have no derivative to check, and large ones no truth.
  const bool needs_invariants = turn.count == 0 || sizes.scale() == Scale::past_limit;
  sketch.form.as_invariants = turn.op->gauge && (needs_invariants || sizes.random().chance(0.6));
  if (turn.count % 4 == 3 && sizes.scale() != Scale::past_limit) make_an_operand_a_number(sketch, sizes.random());
  return sketch;
}

// The fast tier's work, in elements. Its products do hundreds of multiply-adds in the time that one element takes, and
// its factorisations, with their invariants, about ten.
double fast_work(const Program& program) {
  constexpr double multiply_adds_per_element = 400;
  double elements = 0;
  const Program simple = expanded(program);
  for (const TensorType& type : simple.entry().values) elements += static_cast<double>(element_count(type.shape));
  return elements + evaluation_work(program) / (factorises(program) ? 10 : multiply_adds_per_element);
}

// A convolution of few multiply-adds can still unfold into gigabytes. A module's parameters cannot be helped.
bool is_too_bulky(const Form& form, const Case& test) {
  if (form.parameter_count() == 0) return false;
  constexpr double copies = 4;
  double parameters = 0;
  for (const Tensor& each : std::span(test.inputs).last(form.parameter_count()))
    parameters += static_cast<double>(each.size());
  return fast_work(test.program) > most_model_work + copies * parameters;
}

// Draws smaller and smaller shapes until the program accepts them and their work is within the budget.
Outline fitting_outline(const Turn& turn, Scale scale, Random& random) {
  const std::optional<Form>& kernel = turn.target->kernel;
  // A layer with many channels is over any fixed budget at once, and its free axes must still vary.
  const double growth = scale == Scale::one_long && turn.count < opening_cases ? 32 : 4;
  const double budget = budget_for(turn, scale, random) + (kernel ? growth * kernel->least_work : 0);
  // Each attempt at a traced function runs it.
  const double decay = kernel && kernel->traced ? 0.5 : 0.8;
  std::optional<Outline> cheapest;
  std::string objection = "it is too large for the reference";
  double least_work = most_work;
  double cap = largest_tile;
  const int enough = kernel && kernel->accepted->free_axes() == 0 ? 1 : attempts / 10;
  for (int attempt = 0; attempt < (cheapest ? enough : attempts) && least_work > budget; ++attempt) {
    if (scale == Scale::long_reduction && attempt == 3) scale = Scale::large;
    // Some ops fix a size, as `cross` does.
    if (!cheapest && attempt == attempts / 4) scale = Scale::tiny;
    // An op's first form has no empty axis, since it must decide every check however short the hunt.
    Sizes sizes(scale, static_cast<Index>(cap), !kernel && turn.count > 0, random, turn.count / 2);
    cap = std::max(cap * decay, 7.0);
    try {
      Sketch sketch = kernel ? kernel_sketch(*kernel, turn.dtype, sizes)
                             : library_sketch(turn, random.choice(turn.op->examples), sizes);
      Case test = sketch.form.case_for(std::move(sketch.inputs));
      const double work = evaluation_work(test.program) + (is_too_bulky(sketch.form, test) ? budget : 0);
      if (work >= least_work) continue;
      least_work = work;
      cheapest = {std::move(sketch.form), std::move(test), scale, turn.count};
    } catch (const InputError& error) {
      objection = error.what();
    }
  }
  if (!cheapest) throw InputError("no case can be drawn: {}", objection);
  return std::move(*cheapest);
}

struct Stretched {
  std::optional<Outline> outline;
  bool is_past_limit = false;
};

bool has_too_many_elements(const Case& test, Index most) {
  const auto is_too_large = [&](const TensorType& type) { return element_count(type.shape) > most; };
  return std::ranges::any_of(types_of(test.inputs), is_too_large) ||
         std::ranges::any_of(test.program.entry().output_types(), is_too_large);
}

// Doubles an axis until it is past the limit. To try the limit at once could have a traced function fill the memory.
// With a budget, it settles for the largest size within it. Without one, where the work grows too fast, as with the
// side of a square matrix, it settles for a size that costs little.
Stretched stretched(const Sketcher& sketcher, Scale scale, Index axis, const Limit& limit, std::uint64_t seed,
                    std::optional<double> budget = std::nullopt) {
  constexpr double linear_growth = 2.25;
  std::optional<Outline> last;
  std::optional<Outline> fallback;
  double work = 0;
  double growth = 1;
  try {
    for (Index cap = 4; cap <= limit.size; cap *= 2) {
      Random random(seed);
      Sizes sizes(scale, cap, false, random, axis);
      Sketch sketch = sketcher(sizes);
      if (last && types_of(sketch.inputs) == types_of(last->test.inputs)) continue;
      const double most = budget.value_or(growth <= linear_growth ? utmost_work : long_work);
      if (work * growth > 2 * most) return {std::move(fallback)};
      Case test = sketch.form.case_for(std::move(sketch.inputs));
      const double earlier =
          std::exchange(work, is_of_model(scale) ? fast_work(test.program) : evaluation_work(test.program));
      if (work > most || has_too_many_elements(test, budget ? most_stretched_elements : most_long_elements))
        return {std::move(fallback)};
      growth = last ? work / earlier : 1;
      last = {std::move(sketch.form), std::move(test), scale, 0, limit.filling};
      // One case for each axis is worth being as large as it can.
      const bool is_worth_it = budget || (limit.size == limits[0].size && growth <= linear_growth);
      if (work <= float64_work || is_worth_it) fallback = last;
    }
  } catch (const InputError&) {
    return {std::move(fallback)};
  }
  return {std::move(last), true};
}

// A kernel's long case for this turn, if any: each axis past each limit, and then all bounded axes at their bounds.
std::optional<Outline> long_kernel_outline(const Turn& turn, Random& random) {
  const Form& kernel = *turn.target->kernel;
  const Index axes = kernel.accepted->free_axes();
  const Index steps = axes * std::ssize(limits) + (kernel.accepted->bounded_axes() > 1 ? 1 : 0);
  if (steps == 0 || turn.count < opening_cases || turn.count % 4 != 0) return std::nullopt;
  Index step = (turn.count - opening_cases) / 4;
  // These cases are slow, so after the first round they come more rarely.
  constexpr Index rarity = 8;
  const bool is_first_round = step < steps;
  if (!is_first_round && step % rarity != 0) return std::nullopt;
  if (!is_first_round) step = step / rarity % steps;
  const Sketcher sketcher = [&](Sizes& sizes) { return kernel_sketch(kernel, turn.dtype, sizes); };
  const bool is_utmost = step / axes == std::ssize(limits);
  std::optional<Outline> outline =
      (is_utmost ? stretched(sketcher, Scale::utmost, 0, limits[1], random.bits(), utmost_work)
                 : stretched(sketcher, Scale::past_limit, step % axes, limits.at(step / axes), random.bits()))
          .outline;
  if (outline) outline->needs_derivatives = is_first_round && (step < axes || is_utmost);
  return outline;
}

// A case with every axis long at once, as in a model, and each in turn the longest. Nothing on the other turns.
std::optional<Outline> model_outline(const Turn& turn, Random& random) {
  // Each of these takes as long as a hundred others, so after the first round they are rare.
  constexpr Index first_turn = 41;
  constexpr Index period = 16;
  constexpr Index rarity = 64;
  const Form& kernel = *turn.target->kernel;
  const Index axes = kernel.accepted->free_axes();
  if (axes == 0 || turn.count < first_turn || (turn.count - first_turn) % period != 0) return std::nullopt;
  const Index step = (turn.count - first_turn) / period;
  if (step >= axes && step % rarity != 0) return std::nullopt;
  const Sketcher sketcher = [&](Sizes& sizes) { return kernel_sketch(kernel, turn.dtype, sizes); };
  const Index axis = (step < axes ? step : step / rarity) % axes;
  std::optional<Outline> outline =
      stretched(sketcher, Scale::model, axis, limits[0], random.bits(), most_model_work).outline;
  if (outline) outline->needs_derivatives = true;
  return outline;
}

// Nothing if it has more `fast_work` than that, or an intermediate that no program can hold.
std::optional<Case> case_within(const Form& kernel, Dtype dtype, const std::vector<Shape>& shapes, double most,
                                Random& random) {
  if (std::ranges::any_of(shapes, [](const Shape& shape) { return element_count(shape) > most_stretched_elements; }))
    return std::nullopt;
  try {
    Case test = kernel.case_for(kernel.traced->inputs_for(dtype, shapes, random));
    return fast_work(test.program) <= most ? std::optional(std::move(test)) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// The case at the shapes of a traced function's examples. Nothing on the other turns, or if it is too large.
std::optional<Outline> example_outline(const Turn& turn, Random& random) {
  constexpr Index own_turn = 3;
  constexpr double most_example_work = 3 * most_model_work;
  const Form& kernel = *turn.target->kernel;
  if (turn.count != own_turn || !kernel.traced) return std::nullopt;
  const std::optional<Examples>& examples = kernel.traced->examples();
  if (!examples) return std::nullopt;
  const std::vector<Shape> shapes = mapped(examples->arguments, &TensorType::shape);
  if (!kernel.accepted->allows(shapes)) return std::nullopt;
  if (std::optional<Case> test = case_within(kernel, turn.dtype, shapes, most_example_work, random))
    return Outline{kernel, std::move(*test), Scale::model, turn.count, Filling::ordinary, true};
  tell("assay: the examples' own shapes, {}, are too large for a hunt, so smaller ones stand in\n",
       fmt::join(mapped(shapes, [](const Shape& shape) { return describe(shape); }), " and "));
  return std::nullopt;
}

// A way in which kernels that work in tiles go wrong, and the long case that shows it.
struct TileTrial {
  Scale scale;
  Filling filling;
  double budget;
};
constexpr std::array<TileTrial, 5> tile_trials{{
    // Whole tiles are hidden.
    {Scale::past_limit, Filling::masked, float64_work},
    // No loop has a tail, which often selects a path of its own.
    {Scale::aligned_row, Filling::ordinary, float64_work},
    // Tiles that each look negligible add up.
    {Scale::past_limit, Filling::peaked, float64_work},
    // The path for whole tiles may ask that of every axis.
    {Scale::aligned_model, Filling::ordinary, 3 * float64_work},
    // A row whose sum is zero is taken for padding, and skipped.
    {Scale::aligned_row, Filling::balanced, float64_work},
}};

// Gives each axis one case of each trial. Nothing on the other turns.
std::optional<Outline> tile_outline(const Turn& turn, Random& random) {
  const Form& kernel = *turn.target->kernel;
  const Index axes = kernel.accepted->free_axes();
  const Index step = (turn.count - differentiated_cases) / 4;
  if (turn.count < differentiated_cases || turn.count % 4 != 2 || step >= axes * std::ssize(tile_trials))
    return std::nullopt;
  const TileTrial& trial = tile_trials.at(step / axes);
  const Sketcher sketcher = [&](Sizes& sizes) { return kernel_sketch(kernel, turn.dtype, sizes); };
  std::optional<Outline> outline =
      stretched(sketcher, trial.scale, step % axes, {limits[0].size, trial.filling}, random.bits(), trial.budget)
          .outline;
  if (!outline) return outline;
  outline->needs_derivatives = trial.filling == Filling::ordinary;
  // The other fillings suit the same programs as masks: real ones that factorise nothing.
  const bool suits =
      trial.filling == Filling::ordinary || std::ranges::count(fillings_for(outline->test), Filling::masked) > 0;
  return suits ? outline : std::nullopt;
}

std::vector<Outline> long_library_outlines(const Turn& turn, Random& random) {
  // Drawn attributes may not fit, and some ops fix a size.
  constexpr int tries = 4;
  const std::vector<Example>& examples = turn.op->examples;
  const auto axes_of = [&](const Example& each) { return free_axes(*turn.op, each); };
  // The first time, it is the example with the most axes.
  const Example& example =
      turn.count < surveying_turns ? *std::ranges::max_element(examples, {}, axes_of) : random.choice(examples);
  const Sketcher sketcher = [&](Sizes& sizes) { return library_sketch(turn, example, sizes); };
  std::vector<Outline> outlines;
  for (Index axis = 0; axis < axes_of(example); ++axis) {
    for (const Limit& limit : limits) {
      Stretched found;
      for (int i = 0; i < tries && !found.outline; ++i)
        found = stretched(sketcher, Scale::past_limit, axis, limit, random.bits());
      if (found.outline) outlines.push_back(std::move(*found.outline));
      if (!found.is_past_limit && &limit == limits.data()) break;
    }
  }
  return outlines;
}

// Each run of turns has every dtype once.
Turn turn_of(const Target& target, const Op* op, Index count, std::uint64_t seed) {
  const std::vector<Dtype> dtypes = dtypes_for(op, target.dtypes);
  const Index run = std::ssize(dtypes);
  Indices order = Random(seed, fmt::format("{} {}", op != nullptr ? op->name : "", count / run)).permutation(run);
  // A library that compiles may get only a few forms, so the order starts with float64, where the fewest faults can
  // hide. The second form has the long axes, and is quickest to grade in float32.
  constexpr std::array leading{Dtype::float64, Dtype::float32, Dtype::complex128};
  if (count < run && !target.kernel && target.ops.size() == 1)
    std::ranges::stable_sort(order, {}, [&](Index i) { return std::ranges::find(leading, dtypes[i]); });
  return {&target, op, dtypes[order[count % run]], count};
}

// Every other case has ordinary values and sizes that show a fault in the tiling.
Outline kernel_outline(const Target& target, std::uint64_t seed, Index number, Random& random) {
  const Turn turn = turn_of(target, target.kernel->traced ? nullptr : target.kernel->calls[0].op, number, seed);
  if (std::optional<Outline> outline = long_kernel_outline(turn, random)) return std::move(*outline);
  if (std::optional<Outline> outline = example_outline(turn, random)) return std::move(*outline);
  if (std::optional<Outline> outline = tile_outline(turn, random)) return std::move(*outline);
  if (std::optional<Outline> outline = model_outline(turn, random)) return std::move(*outline);
  const bool is_plain = number % 2 == 0;
  Outline outline = fitting_outline(turn, is_plain ? Scale::one_long : drawn_scale(turn, random), random);
  if (is_plain) outline.filling = Filling::ordinary;
  outline.needs_derivatives = is_plain && number < differentiated_cases;
  if (outline.form.values) within("--values", [&] { outline.form.values->validate(outline.test.inputs); });
  return outline;
}

std::vector<Outline> library_outlines(const Target& target, std::uint64_t seed, Index single, Random& random) {
  const Index sweep = single / std::ssize(target.ops);
  const Indices order = Random(seed, fmt::format("sweep {}", sweep)).permutation(std::ssize(target.ops));
  const Index position = order[single % std::ssize(target.ops)];
  const Turn turn = turn_of(target, target.ops[position], sweep, seed);
  // The ops of a sweep have their long axes at different turns, so that no sweep is slow. The period is odd, so that
  // they come in every dtype.
  constexpr Index long_period = 61;
  if (sweep % long_period == 1 + 2 * position % surveying_turns) {
    if (std::vector<Outline> outlines = long_library_outlines(turn, random); !outlines.empty()) return outlines;
  }
  const bool is_surveying = sweep < surveying_turns && sweep % 2 == 0;
  return {fitting_outline(turn, is_surveying ? Scale::generic : drawn_scale(turn, random), random)};
}

}  // namespace

double derivative_work(const Case& test) {
  // Invariants cost several times as much as the factors.
  return evaluation_work(test.program) * (factorises(test.program) ? 4 : 1);
}

std::vector<Dtype> dtypes_for(const Op* op, std::vector<Dtype> dtypes) {
  if (op == nullptr) return dtypes;
  if (op->accepts == Accepts::boolean) return {Dtype::boolean};
  std::erase_if(dtypes, [&](Dtype dtype) { return !accepts(*op, dtype); });
  return dtypes;
}

std::vector<Outline> outlines_of(const Target& target, const std::vector<const Op*>& pool, std::uint64_t seed,
                                 Index number, Random& random) {
  if (target.kernel) return {kernel_outline(target, seed, number, random)};
  const Index period = target.composed_period;
  if (period > 0 && number % period == period - 1 && !pool.empty()) {
    // What 16-bit rounding does over ten steps leaves too little signal.
    std::vector<Dtype> dtypes = target.dtypes;
    if (!std::ranges::all_of(dtypes, is_half)) std::erase_if(dtypes, is_half);
    try {
      Sketch sketch = composed_sketch(pool, random.choice(dtypes), random);
      Case test = sketch.form.case_for(std::move(sketch.inputs));
      return {Outline{std::move(sketch.form), std::move(test)}};
    } catch (const InputError&) {
      if (period == 1) throw;
    }
  }
  return library_outlines(target, seed, number - (period > 1 ? number / period : 0), random);
}

}  // namespace assay
