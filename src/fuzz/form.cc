#include "fuzz/form.h"

#include <algorithm>

#include "base/error.h"
#include "base/json.h"
#include "base/lists.h"
#include "program/builder.h"
#include "program/expansion.h"
#include "program/invariants.h"
#include "program/op_case.h"
#include "reference/evaluate.h"

namespace assay {
namespace {

// `normalized_shape` repeats the operand's last axes, so it follows them.
Attrs attrs_for(const Call& call, const Shape& operand) {
  Attrs attrs = call.attrs;
  if (!attrs.contains("normalized_shape")) return attrs;
  const Index count = std::min(std::ssize(attrs["normalized_shape"].integers()), std::ssize(operand));
  attrs.set("normalized_shape", Shape(operand.end() - count, operand.end()));
  return attrs;
}

Case composed_case(const std::vector<Call>& calls, std::vector<Tensor> inputs, bool outputs_every_call) {
  Case test{.inputs = std::move(inputs)};
  Builder builder(test.program, types_of(test.inputs));
  ValueIds values;
  for (ValueId k = 0; k < std::ssize(test.inputs); ++k) {
    test.input_names.emplace_back(1, static_cast<char>('a' + k));
    values.push_back(k);
  }
  for (const Call& call : calls) {
    ValueIds operands = call.operands.empty() ? values : ValueIds();
    for (const int position : call.operands) operands.push_back(values.at(position));
    if (const std::optional<Number>& number = call.number) {
      const Tensor value({builder.type(operands.back()).dtype, {}}, {number->value});
      operands.insert(operands.begin() + number->position, builder.constant(value, number->is_bare));
    }
    values.push_back(builder.apply(call.op->name, operands, attrs_for(call, builder.type(operands[0]).shape)));
  }
  test.output_names = {"y"};
  builder.finish({outputs_every_call ? values.begin() + std::ssize(test.inputs) : values.end() - 1, values.end()});
  return test;
}

Index input_named(const Case& test, const std::string& name) {
  const auto found = std::ranges::find(test.input_names, name);
  if (found == test.input_names.end()) throw unknown_name("input", name, test.input_names);
  return found - test.input_names.begin();
}

Case with_declarations(const Form& form, Case test) {
  for (const std::string& name : form.fixed) test.fixed_inputs.push_back(input_named(test, name));
  if (form.overwritten.empty()) return test;
  Json call = test.kernel_call.empty() ? Json::object() : parse_json(test.kernel_call);
  for (const std::string& name : form.overwritten)
    call["overwrites"].push_back(name == "cotangent" ? Json(name) : Json(input_named(test, name)));
  test.kernel_call = json_text(call);
  return test;
}

}  // namespace

std::size_t Form::parameter_count() const {
  if (!traced) return 0;
  const std::optional<Examples>& examples = traced->examples();
  return examples ? examples->parameters.size() : 0;
}

std::string Form::topic() const {
  if (traced) return traced->name();
  std::string names;
  for (const Call& call : calls) names += (names.empty() ? "" : "+") + call.op->name;
  return names;
}

Case Form::case_for(std::vector<Tensor> inputs) const {
  std::vector<Shape> shapes = mapped(inputs, &Tensor::shape);
  shapes.resize(shapes.size() - parameter_count());
  if (accepted && !accepted->allows(shapes)) throw InputError("the kernel does not take these shapes");
  if (!traced && (!calls[0].operands.empty() || calls[0].number)) return composed_case(calls, std::move(inputs), false);
  Case test = traced ? traced->case_for(std::move(inputs))
                     : op_case(*calls[0].op, attrs_for(calls[0], shapes.at(0)), std::move(inputs));
  std::optional<Case> observed = as_invariants ? through_invariants(test, invariants_seed) : std::nullopt;
  if (!observed) return with_declarations(*this, std::move(test));
  if (!accepted) observed->kernel_node.reset();
  return with_declarations(*this, std::move(*observed));
}

std::vector<Tensor> outputs_of(const Program& program, const std::vector<Tensor>& inputs) {
  Perturbation none;
  const Arrays<double> results = evaluate(Plan(expanded(program)), to_arrays<double>(inputs), none);
  std::vector<Tensor> outputs =
      mapped(program.entry().output_types(), [](const TensorType& type) { return Tensor(type); });
  for (std::size_t k = 0; k < results.size(); ++k) {
    for (Index i = 0; i < outputs[k].size(); ++i) outputs[k].set(i, std::complex<double>(extended_at(results[k], i)));
  }
  return outputs;
}

std::vector<Tensor> values_of(const Form& form, const std::vector<Tensor>& inputs) {
  std::vector<Tensor> values = inputs;
  std::ranges::move(outputs_of(composed_case(form.calls, inputs, true).program, inputs), std::back_inserter(values));
  return values;
}

}  // namespace assay
