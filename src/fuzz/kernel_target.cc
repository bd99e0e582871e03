#include "fuzz/kernel_target.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "fuzz/op_forms.h"
#include "program/program_json.h"
#include "reference/evaluate.h"

namespace assay {
namespace {

// What a kernel of that many operands takes unless its user says otherwise: no empty axis and no broadcast.
ShapeSpec kernel_shapes(const Op& op, std::optional<int> operands) {
  const int count = std::clamp(operands.value_or(0), op.fewest_operands, op.most_operands);
  const auto longest =
      std::ranges::find_if(op.examples, [&](const Example& each) { return std::ssize(each.shapes) >= count; });
  std::vector<Shape> shapes = (longest != op.examples.end() ? *longest : op.examples[0]).shapes;
  shapes.resize(count, shapes.back());
  std::vector<std::string> texts;
  for (const Shape& shape : shapes) {
    if (broadcasts_freely(op)) {
      texts.emplace_back("...,N");
    } else if (op.cost == nullptr && shape == shapes[0]) {
      texts.push_back(fmt::format("...,N{}", shape.back()));
    } else {
      texts.push_back(fmt::format("N{}", fmt::join(shape, ",N")));
    }
  }
  return ShapeSpec(fmt::format("{}", fmt::join(texts, ";")));
}

void take_examples(Form& form, const Examples& examples) {
  if (!form.accepted) form.accepted = std::make_shared<ShapeSpec>(examples.shapes);
  if (form.accepted->operands() != examples.arguments.size())
    throw InputError("--shapes has {} shapes, and the examples have {} tensors", form.accepted->operands(),
                     examples.arguments.size());
  Random random(0);
  form.least_work = evaluation_work(
      form.traced->case_for(form.traced->inputs_for(examples.dtype, examples.least_shapes, random)).program);
}

}  // namespace

Form kernel_form(const KernelClaim& claim, std::optional<int> operands, const std::optional<Subject>& host) {
  Form form{.fixed = claim.fixed, .overwritten = claim.overwritten};
  if (!claim.shapes.empty())
    form.accepted = within("--shapes", [&] { return std::make_shared<ShapeSpec>(claim.shapes); });
  const bool is_function = claim.like.find(':') != std::string::npos || extension_of(claim.like) == ".py";
  if (!is_function && !claim.inputs.empty()) throw InputError("--inputs goes with a function, not with an op");
  if (is_function && !claim.attrs.empty()) throw InputError("--attrs goes with an op, not with a function");
  if (is_function) {
    form.traced = within("--like", [&] {
      return std::make_shared<TracedFunction>(parse_function_name(claim.like),
                                              TracingOptions{claim.inputs, host, operands, claim.has_derivatives});
    });
  }
  if (!claim.values.empty())
    form.values = within("--values", [&] {
      return std::make_shared<ValueSpec>(claim.values,
                                         form.parameter_count() > 0 ? form.traced->operands() : any_number);
    });
  if (is_function) {
    if (const std::optional<Examples>& examples = form.traced->examples()) {
      take_examples(form, *examples);
      return form;
    }
    const std::vector<std::string> alike(std::max(form.traced->operands(), 1), "...,N");
    if (!form.accepted) form.accepted = std::make_shared<ShapeSpec>(fmt::format("{}", fmt::join(alike, ";")));
  } else {
    const Op& op = within("--like", [&]() -> const Op& { return op_named(claim.like); });
    form.calls = {within("--attrs", [&] {
      return kernel_call(op, claim.attrs.empty() ? Attrs() : read_attrs(parse_json(claim.attrs)));
    })};
    if (!form.accepted) form.accepted = std::make_shared<ShapeSpec>(kernel_shapes(op, operands));
  }
  if (const auto given = static_cast<int>(form.accepted->operands()); operands.value_or(0) > given)
    throw InputError("the kernel needs {} arguments, and {} would give it {}", *operands,
                     claim.shapes.empty() ? claim.like : "--shapes", given);
  return form;
}

}  // namespace assay
