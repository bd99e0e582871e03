#include "program/program_json.h"

#include <cmath>

#include "base/error.h"
#include "base/json.h"
#include "base/lists.h"

namespace assay {
namespace {

Json element_json(Dtype dtype, std::complex<double> value) {
  if (dtype == Dtype::boolean) return value.real() != 0;
  if (is_integer(dtype)) return static_cast<Index>(value.real());
  if (is_complex(dtype)) return Json::array({number_json(value.real()), number_json(value.imag())});
  return number_json(value.real());
}

std::complex<double> read_element(Dtype dtype, const Json& json) {
  if (dtype == Dtype::boolean && json.is_boolean()) return json.get<bool>() ? 1 : 0;
  if (!is_floating(dtype) && !is_float8(dtype)) {
    const auto value = static_cast<double>(as_integer(json));
    if (value < lowest_finite(dtype) || value > largest_finite(dtype))
      throw InputError("{} does not fit {}", value, name_of(dtype));
    return value;
  }
  if (!is_complex(dtype)) return as_number(json);
  if (!json.is_array() || json.size() != 2) throw InputError("expected a complex number as [re, im]");
  return {as_number(json[0]), as_number(json[1])};
}

Json attr_json(const Attr& attr) {
  const Attr::Value& value = attr.value();
  if (const auto* flag = std::get_if<bool>(&value)) return *flag;
  if (const auto* integer = std::get_if<Index>(&value)) return *integer;
  if (const auto* number = std::get_if<double>(&value)) return number_json(*number);
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (attr.is_null()) return nullptr;
  return mapped(std::get<Attr::List>(value), attr_json);
}

Attr read_attr(const Json& json) {
  if (json.is_null()) return {};
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_integer() && std::abs(json.get<double>()) <= most_elements) return json.get<Index>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) return json.get<std::string>();
  Attr::List items;
  for (const Json& item : as_array(json)) items.push_back(read_attr(item));
  return items;
}

Json function_json(const Function& function, bool compiled) {
  Json values = mapped(function.values, type_json);
  Json nodes = Json::array();
  for (const Node& node : function.nodes) {
    Json step;
    step["op"] = node.name();
    step["in"] = node.in;
    step["out"] = node.out;
    step["attrs"] = attrs_json(node);
    nodes.push_back(std::move(step));
  }
  Json json;
  json["parameters"] = function.parameters;
  json["compiled"] = compiled;
  json["values"] = std::move(values);
  json["nodes"] = std::move(nodes);
  json["outputs"] = function.outputs;
  return json;
}

}  // namespace

Json type_json(const TensorType& type) {
  Json json;
  json["dtype"] = name_of(type.dtype);
  json["shape"] = type.shape;
  return json;
}

TensorType read_type(const Json& json) {
  const Json& dtype = member(json, "dtype");
  const Json& shape = member(json, "shape");
  TensorType type{within("dtype", [&] { return parse_dtype(as_text(dtype)); })};
  within("shape", [&] {
    for (const Json& extent : as_array(shape)) type.shape.push_back(as_integer(extent));
  });
  validate(type.shape);
  return type;
}

Json tensor_json(const Tensor& tensor) {
  Json json = type_json(tensor.type());
  Json& data = json["data"] = Json::array();
  for (Index i = 0; i < tensor.size(); ++i) data.push_back(element_json(tensor.dtype(), tensor.at(i)));
  return json;
}

Tensor read_tensor(const Json& json) {
  const TensorType type = read_type(json);
  const Json& data = member(json, "data");
  within("data", [&] { as_array(data); });
  if (std::ssize(data) != element_count(type.shape)) {
    throw InputError("shape {} needs {} elements in one flat list, but data has {}", describe(type.shape),
                     element_count(type.shape), data.size());
  }
  Tensor tensor(type);
  Index i = 0;
  try {
    for (; i < tensor.size(); ++i) tensor.set(i, read_element(type.dtype, data[i]));
  } catch (const InputError& error) {
    throw InputError("data[{}]: {}", i, error.what());
  }
  return tensor;
}

Json attrs_json(const Node& node) {
  if (node.kind != Node::constant) return attrs_json(node.attrs);
  Json json = tensor_json(*node.data);
  if (node.is_number) json["number"] = true;
  return json;
}

Node read_constant(const Json& attrs) {
  allow_only_keys(attrs, {"dtype", "shape", "data", "number", "notes"});
  const Json* number = optional_member(attrs, "number");
  return {.kind = Node::constant,
          .data = std::make_shared<const Tensor>(read_tensor(attrs)),
          .is_number = number != nullptr && within("number", [&] { return as_flag(*number); })};
}

Json attrs_json(const Attrs& attrs) {
  Json json = Json::object();
  for (const auto& [name, value] : attrs) json[name] = attr_json(value);
  return json;
}

Attrs read_attrs(const Json& json) {
  Attrs attrs;
  for (const auto& item : as_object(json).items()) {
    attrs.set(item.key(), within(item.key(), [&] { return read_attr(item.value()); }));
  }
  return attrs;
}

Json wire_json(const Program& program) {
  Json json;
  for (const Function& function : program.functions) {
    const bool drives = &function == &program.entry() && is_driver(function);
    json["functions"].push_back(function_json(function, !drives));
  }
  return json;
}

}  // namespace assay
