#include "fault/drawer.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"
#include "base/lists.h"
#include "fault/special_values.h"
#include "fault/traits.h"
#include "fuzz/op_forms.h"
#include "fuzz/outline.h"
#include "fuzz/triage.h"
#include "ops/domain.h"
#include "program/input_domains.h"
#include "reference/evaluate.h"

namespace assay {
namespace {

std::vector<Shape> argument_shapes(const Specimen& specimen) {
  std::vector<Shape> shapes = mapped(specimen.test.inputs, &Tensor::shape);
  shapes.resize(shapes.size() - (specimen.form ? specimen.form->parameter_count() : 0));
  return shapes;
}

bool has_empty_input(const Case& test) { return std::ranges::count(test.inputs, 0, &Tensor::size) > 0; }

template <class Change>
std::vector<Shape> each_changed(std::vector<Shape> shapes, Change change) {
  for (Shape& shape : shapes) change(shape);
  return shapes;
}

std::set<std::vector<Shape>> nearby_shapes(const std::vector<Shape>& shapes) {
  constexpr std::size_t most_varied_inputs = 3;
  std::set<std::vector<Shape>> nearby;
  for (std::size_t k = 0; k < std::min(shapes.size(), most_varied_inputs); ++k) {
    for (std::size_t axis = 0; axis < shapes[k].size(); ++axis) {
      const Index from = shapes[k][axis];
      const Index from_the_end = std::ssize(shapes[k]) - static_cast<Index>(axis);
      for (const Index to : {std::max<Index>(from - 1, 2), from + 1, 2 * from + 3})
        nearby.insert(each_changed(shapes, [&](Shape& shape) { std::ranges::replace(shape, from, to); }));
      nearby.insert(each_changed(shapes, [&](Shape& shape) {
        if (std::ssize(shape) >= from_the_end && shape.end()[-from_the_end] == from) shape.end()[-from_the_end] += 2;
      }));
    }
  }
  nearby.insert(each_changed(shapes, [](Shape& shape) { shape.insert(shape.begin(), 2); }));
  nearby.insert(each_changed(shapes, [](Shape& shape) { shape.erase(shape.begin(), shape.begin() + !shape.empty()); }));
  nearby.insert(each_changed(shapes, [](Shape& shape) { shape.push_back(2); }));
  nearby.emplace(shapes.size() + 1, shapes[0]);
  nearby.emplace(shapes.size(), shapes[0]);
  nearby.erase(shapes);
  return nearby;
}

std::vector<Attr> other_values(const Attribute& attribute, const Attr& own) {
  std::vector<Attr> values(attribute.choices.begin(), attribute.choices.end());
  if (attribute.fallback) values.push_back(*attribute.fallback);
  if (attribute.kind == Attribute::flag) values = {true, false};
  if (attribute.name == "dim") values = {0, -1};
  if (attribute.kind == Attribute::number && !own.is_null()) values.emplace_back(2 * own.number());
  return values;
}

}  // namespace

std::optional<Case> Drawer::unless_too_large(Case test) const {
  // Higher derivatives take thousands of wide evaluations.
  const double usual = derivative_order(specimen_->test.checks.at(0)) > 1 ? wide_work / 32 : wide_work / 4;
  const bool fits = evaluation_work(test.program) <= std::max(usual, 4 * evaluation_work(specimen_->test.program));
  // An empty tensor would meet faults of its own.
  return fits && (!has_empty_input(test) || has_empty_input(specimen_->test)) ? std::optional(std::move(test))
                                                                              : std::nullopt;
}

std::optional<Case> Drawer::outline_for(const Form& form, Dtype dtype, const std::vector<Shape>& shapes) {
  try {
    if (form.accepted && !form.accepted->allows(shapes)) return std::nullopt;
    return unless_too_large(form.case_for(form.traced ? form.traced->inputs_for(dtype, shapes, random_)
                                                      : inputs_for(form.calls[0], dtype, shapes, random_)));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::optional<Case> Drawer::resized(Dtype dtype, Index from, Index to) {
  if (dtype == main_dtype(specimen_->test) && from == to) return specimen_->test;
  if (!specimen_->form) return std::nullopt;
  const auto resize = [&](Shape& shape) { std::ranges::replace(shape, from, to); };
  return outline_for(*specimen_->form, dtype, each_changed(argument_shapes(*specimen_), resize));
}

void Drawer::add_other_attributes(Dtype dtype, std::vector<Case>& outlines) {
  const Form& own = *specimen_->form;
  std::vector<Form> forms;
  for (const Attribute& attribute : own.calls[0].op->attributes) {
    for (const Attr& value : other_values(attribute, own.calls[0].attrs[attribute.name]))
      forms.emplace_back(own).calls[0].attrs.set(attribute.name, value);
  }
  if (own.calls[0].number) forms.emplace_back(own).calls[0].number->is_bare ^= true;
  for (const Form& form : forms) {
    if (auto outline = outline_for(form, dtype, argument_shapes(*specimen_))) outlines.push_back(std::move(*outline));
  }
}

std::vector<Case> Drawer::neighbours(Dtype dtype) {
  const auto [known, is_new] = neighbours_.try_emplace(dtype);
  if (!is_new || !specimen_->form) return known->second;
  for (const std::vector<Shape>& shapes : nearby_shapes(argument_shapes(*specimen_))) {
    if (auto outline = outline_for(*specimen_->form, dtype, shapes)) known->second.push_back(std::move(*outline));
  }
  // A kernel has its attributes built in.
  if (!specimen_->form->accepted) add_other_attributes(dtype, known->second);
  return known->second;
}

std::optional<Case> Drawer::any_outline(Dtype dtype) {
  if (!specimen_->form) return std::nullopt;
  const Form& own = *specimen_->form;
  try {
    if (own.accepted) {
      // These turns of a kernel's hunt draw their sizes freely.
      const Index turn = 5 + 2 * random_.below(16);
      const Target target{.kernel = own, .dtypes = {dtype}};
      return unless_too_large(std::move(outlines_of(target, {}, 0, turn, random_)[0].test));
    }
    const Scale scale = random_.choice(std::array{Scale::tiny, Scale::tiny, Scale::medium, Scale::large});
    Sizes sizes(scale, largest_tile, has_empty_input(specimen_->test), random_);
    Sketch sketch = op_sketch(*specimen_->op(), random_.choice(specimen_->op()->examples), dtype, sizes);
    if (random_.chance(own.calls[0].number ? 0.5 : 0.1)) make_an_operand_a_number(sketch, random_);
    sketch.form.as_invariants = own.as_invariants;
    return unless_too_large(sketch.form.case_for(std::move(sketch.inputs)));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::optional<Case> Drawer::outline_with(Dtype dtype, const std::vector<Trait>& traits, bool has_them) {
  constexpr int attempts = 24;
  const auto fits = [&](const Case& test) { return has_traits(traits, test, specimen_->op()) == has_them; };
  for (int attempt = random_.chance(0.25) ? attempts : 0; attempt < attempts; ++attempt) {
    if (std::optional<Case> outline = any_outline(dtype); outline && fits(*outline)) return outline;
  }
  std::vector<Case> near = neighbours(dtype);
  if (std::optional<Case> own = resized(dtype)) near.push_back(std::move(*own));
  std::erase_if(near, std::not_fn(fits));
  return near.empty() ? std::nullopt : std::optional(random_.choice(near));
}

Indices Drawer::operands_of(const Case& test, const Condition& condition) const {
  Indices operands = specimen_->arguments_of(test);
  if (condition.operands.empty() || test.inputs.size() != specimen_->test.inputs.size()) return operands;
  std::erase_if(operands, [&](Index k) { return std::ranges::count(condition.operands, k) == 0; });
  return operands;
}

std::optional<Case> Drawer::admitted(Case test) const {
  if (specimen_->bounds && !specimen_->bounds->allows(test.inputs)) return std::nullopt;
  try {
    if (specimen_->form && specimen_->form->traced) specimen_->form->traced->follow_values(test);
    validate_indices(test.program, test.inputs);
  } catch (const InputError&) {
    return std::nullopt;
  }
  return test;
}

void Drawer::give_probes(Case& test, const Condition& condition) {
  test.direction = test.cotangent = {};
  test.layouts = test.cotangent_layouts = {};
  if (!condition.views.empty()) {
    const MemoryLayout view = random_.choice(condition.views);
    if (condition.is_of_cotangent) test.cotangent_layouts.assign(test.output_names.size(), view);
    if (!condition.is_of_cotangent)
      test.layouts.assign(test.inputs.size() - (specimen_->form ? specimen_->form->parameter_count() : 0), view);
  }
  draw_probes(test, random_.bits());
  if (!condition.needs_scaled_probes) return;
  for (const auto probes : {&Case::direction, &Case::cotangent}) {
    double factor = 0;
    for (const std::optional<Tensor>& own : specimen_->test.*probes)
      factor = std::max(factor, own ? largest_magnitude(*own) : 0);
    for (std::optional<Tensor>& probe : test.*probes) {
      for (Index i = 0; factor > 0 && probe && i < probe->size(); ++i) probe->set(i, factor * probe->at(i));
    }
  }
}

std::optional<Case> Drawer::filled(std::optional<Case> outline, const Condition& condition) {
  if (!outline) return std::nullopt;
  Case& test = *outline;
  const Case& own = specimen_->test;
  test.name = own.name;
  test.checks = own.checks;
  test.are_checks_named = own.are_checks_named;
  for (const Index k : specimen_->arguments_of(test)) {
    test.inputs[k] = ordinary_tensor(test.inputs[k].type(), input_domain(test.program, k), random_);
    if (const Bounds* bounds = specimen_->bounds ? specimen_->bounds->bounds_of(k) : nullptr)
      bounds->confine(test.inputs[k], random_);
  }
  Case example = own;
  const Indices own_operands = operands_of(own, condition);
  for (const SpecialValues& extreme :
       is_magnitude(condition.values) ? special_values_of(own, own_operands) : std::vector<SpecialValues>()) {
    if (extreme.values != condition.values) continue;
    // From halfway between the threshold and the stored extreme, up to that.
    const double least = (reach_of(condition.level, extreme.level) + 1) / 2;
    example = at_reach(own, condition.values, own_operands, random_.uniform(least, 1));
  }
  if (!give_values(test, operands_of(test, condition), condition, example, random_)) return std::nullopt;
  outline = admitted(std::move(test));
  if (outline) give_probes(*outline, condition);
  return outline;
}

Dtype Drawer::failing_dtype(const Condition& condition) {
  const std::vector<Dtype>& dtypes = condition.dtypes.failing;
  return dtypes.empty() ? main_dtype(specimen_->test) : random_.choice(dtypes);
}

std::optional<Case> Drawer::inside(const Condition& condition) {
  std::optional<Case> test = filled(outline_with(failing_dtype(condition), condition.traits, true), condition);
  return test ? test : filled(specimen_->test, condition);
}

// A fix that only moves the threshold, as to compute in a wider dtype does, is no fix.
Case Drawer::further_out(Case test, const Condition& condition) {
  const Indices operands = operands_of(test, condition);
  const std::vector<SpecialValues> own = special_values_of(test, operands);
  const auto extreme = std::ranges::find(own, condition.values, &SpecialValues::values);
  if (extreme == own.end()) return test;
  // Beyond the root of the dtype's range, a square overflows in any sound formula.
  const Dtype dtype = main_dtype(test);
  const double limit = std::sqrt(condition.values == Values::large ? largest_finite(dtype) : smallest_normal(dtype));
  const double most_reach = std::max(reach_of(limit, extreme->level), 1.0);
  std::optional<Case> moved =
      admitted(at_reach(test, condition.values, operands, std::pow(most_reach, random_.uniform(0, 1))));
  if (moved) give_probes(*moved, condition);
  return moved.value_or(std::move(test));
}

std::optional<Case> Drawer::rescaled(std::optional<Case> test, const Condition& condition) {
  if (test && is_magnitude(condition.values)) return further_out(std::move(*test), condition);
  if (!test || condition.values > Values::positive) return test;
  Case scaled = *test;
  const auto drawn = [&] { return std::pow(everyday_range, random_.uniform(-0.85, 1)); };
  const double common = drawn();
  // A matrix keeps its structure only under one factor.
  const bool is_even = factorises(scaled.program) || random_.chance(0.5);
  for (const Index k : specimen_->arguments_of(scaled)) {
    const Domain domain = input_domain(scaled.program, k);
    change_parts(scaled.inputs[k], [&](double x) {
      const double moved = x * (is_even ? common : drawn());
      return moved > domain.low && moved < domain.high ? moved : x;
    });
  }
  std::optional<Case> taken = admitted(std::move(scaled));
  if (taken) give_probes(*taken, condition);
  return taken ? taken : test;
}

std::optional<Case> Drawer::on_views(std::optional<Case> test, const Condition& condition) {
  if (!test || !condition.views.empty()) return test;
  Condition viewed = condition;
  viewed.views = {all_layouts.begin(), all_layouts.end()};
  viewed.is_of_cotangent = derivative_order(test->checks.at(0)) > 0 && random_.chance(0.5);
  if (viewed.is_of_cotangent) viewed.views.push_back(MemoryLayout::expanded);
  give_probes(*test, viewed);
  return test;
}

std::vector<Case> Drawer::as_hunted(const Condition& condition, Index turn) {
  std::vector<Case> cases;
  if (!specimen_->form) return cases;
  const Form& own = *specimen_->form;
  Target target{.dtypes = {failing_dtype(condition)}, .checks = specimen_->test.checks};
  if (own.accepted) {
    target.kernel = own;
  } else {
    target.ops.push_back(specimen_->op());
  }
  try {
    for (Outline& outline : outlines_of(target, {}, 0, turn, random_)) {
      if (outline.form.as_invariants != own.as_invariants || has_empty_input(outline.test) ||
          !has_traits(condition.traits, outline.test, specimen_->op()))
        continue;
      if (std::optional<Case> test = filled(std::move(outline.test), condition)) cases.push_back(std::move(*test));
    }
  } catch (const InputError&) {
    return {};
  }
  return cases;
}

}  // namespace assay
