// What Python needs of C++: the op table, the builder, the case writer and the judge. assay/_core.pyi describes it.

#include <nanobind/nanobind.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "base/error.h"
#include "base/json.h"
#include "base/lists.h"
#include "bench/reuse.h"
#include "bench/statistics.h"
#include "judge/judge.h"
#include "program/builder.h"
#include "program/case_file.h"
#include "program/expansion.h"
#include "program/program_json.h"

namespace assay {
namespace {

namespace nb = nanobind;
using Names = std::vector<std::string>;
// A dtype's name and a shape.
using NamedType = std::pair<std::string, Shape>;

void start_builder(Builder* place, Program& program, const std::vector<NamedType>& parameters) {
  std::vector<TensorType> types;
  types.reserve(parameters.size());
  for (const auto& [dtype, shape] : parameters) types.push_back({parse_dtype(dtype), shape});
  new (place) Builder(program, types);
}

ValueIds add_step(Builder& builder, const std::string& op, const ValueIds& operands, const std::string& attrs) {
  if (op == "constant") {
    const Node node = within(op, [&] { return read_constant(parse_json(attrs)); });
    return {builder.constant(*node.data, node.is_number)};
  }
  return builder.add(op, operands, within(op, [&] { return read_attrs(parse_json(attrs)); }));
}

std::string case_text(const Program& program, const std::string& name, const Names& inputs, const Names& outputs,
                      const std::optional<Names>& checks) {
  Case test{.name = name, .program = program, .input_names = inputs, .output_names = outputs};
  if (checks) {
    test.checks.resize(checks->size());
    std::ranges::transform(*checks, test.checks.begin(), parse_check);
  }
  return json_text(case_json(test));
}

std::string wire_text(const Program& program, const Names& known_ops) {
  return json_text(
      wire_json(expanded(program, [&](const Op& op) { return std::ranges::count(known_ops, op.name) == 0; })));
}

// A dtype's name, a shape, and the bytes of the elements.
using HeldTensor = std::tuple<std::string, Shape, nb::bytes>;

Tensor tensor_of(const HeldTensor& held) {
  const auto& [dtype, shape, bytes] = held;
  Tensor tensor({parse_dtype(dtype), shape});
  if (bytes.size() != tensor.bytes().size())
    throw InputError("{} bytes do not fit {}", bytes.size(), describe(tensor.type()));
  std::copy_n(static_cast<const std::byte*>(bytes.data()), bytes.size(), tensor.bytes().begin());
  return tensor;
}

// The verdict as JSON, with `text` for people and whether it `fails` and `is_decided`.
std::string grade(const std::string& outline, const std::vector<HeldTensor>& inputs,
                  const std::vector<std::optional<HeldTensor>>& cotangents, const std::vector<HeldTensor>& got,
                  bool strict) {
  Case test = read_outline(parse_json(outline));
  test.inputs = mapped(inputs, tensor_of);
  if (!cotangents.empty()) draw_probes(test, 0);
  test.cotangent =
      mapped(cotangents, [](const auto& held) { return held ? std::optional(tensor_of(*held)) : std::nullopt; });
  const Answer answer{.tensors = mapped(got, tensor_of)};
  const nb::gil_scoped_release others_may_run;
  // The limit of a hunt keeps a failing test quick. The wide tier still confirms the element that fails.
  const Verdict verdict = Judge(test, {.work_limit = 3e4, .uses_cache = false})
                              .grade(cotangents.empty() ? Check::value : Check::vjp, answer);
  Json json = verdict_json(verdict);
  json.update({{"text", describe(verdict)},
               {"fails", fails(verdict.grade, strict)},
               {"is_decided", is_decided(verdict.grade)}});
  return json_text(json);
}

std::tuple<double, double, double, std::string> time_ratio(const Times& subject, const Times& baseline) {
  const Interval ratio = ratio_interval(subject, baseline);
  return {ratio.estimate, ratio.low, ratio.high, std::string(name_of(speed_of(ratio)))};
}

Names attribute_names(const Op& op) {
  Names names(op.attributes.size());
  std::ranges::transform(op.attributes, names.begin(), &Attribute::name);
  return names;
}

Names op_names() {
  Names names;
  for (const Op& op : op_table()) {
    names.push_back(op.name);
    names.insert(names.end(), op.aliases.begin(), op.aliases.end());
  }
  return names;
}

Indices auxiliary_positions(const Op& op) {
  Indices positions = counting(std::ssize(op.roles));
  std::erase_if(positions, [&](Index position) { return op.roles[position] == Role::data; });
  return positions;
}

void define(nb::module_& module) {
  const nb::exception<InputError> registered(module, "TraceError", PyExc_ValueError);

  nb::class_<Op>(module, "Op")
      .def_ro("name", &Op::name)
      .def_ro("fewest_operands", &Op::fewest_operands)
      .def_prop_ro("auxiliary", auxiliary_positions)
      .def_prop_ro("attributes", attribute_names)
      .def("takes", [](const Op& op, const std::string& dtype) { return accepts(op, parse_dtype(dtype)); })
      .def_prop_ro("takes_any_number", [](const Op& op) { return op.most_operands == any_number; })
      .def_prop_ro("has_one_list_attribute", [](const Op& op) {
        return op.attributes.size() == 1 && op.attributes[0].kind == Attribute::integers;
      });
  module.def("op_names", op_names);
  module.def("op_named", [](const std::string& name) { return &op_named(name); }, nb::rv_policy::reference);

  nb::class_<Program>(module, "Program")
      .def(nb::init<>())
      .def(nb::init<const Program&>())
      .def("wire_text", wire_text)
      .def("case_text", case_text, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  nb::class_<Builder>(module, "Builder")
      .def("__init__", start_builder, nb::keep_alive<1, 2>())
      .def("add", add_step)
      .def("type",
           [](const Builder& builder, ValueId value) {
             const TensorType type = builder.type(value);
             return NamedType(name_of(type.dtype), type.shape);
           })
      .def("finish", &Builder::finish);

  module.def("grade", grade);
  module.def("time_ratio", time_ratio);
  module.def("reuse_of_results", reuse_of_results);
  module.def("promote", [](const std::string& a, const std::string& b) {
    return std::string(name_of(promote(parse_dtype(a), parse_dtype(b))));
  });
  module.def("unknown_name", [](const std::string& kind, const std::string& name, const Names& known) {
    return std::string(unknown_name(kind, name, known).what());
  });
}

}  // namespace
}  // namespace assay

NB_MODULE(_core, module) { assay::define(module); }
