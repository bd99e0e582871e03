#include <fmt/format.h>

#include <set>

#include "base/json.h"
#include "base/lists.h"
#include "program/case_bundle.h"
#include "program/case_file.h"
#include "program/program_json.h"

namespace assay {
namespace {

using Names = std::vector<std::string>;

std::string function_name(Index index) { return fmt::format("f{}", index); }

// Inputs and outputs keep their names, and the other values get names that collide with none of them.
Names value_names(const Function& function, const Names& inputs, const Names& outputs) {
  Names names = inputs;
  names.resize(function.values.size());
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (names[function.outputs[i]].empty()) names[function.outputs[i]] = outputs[i];
  }
  std::set<std::string> taken(inputs.begin(), inputs.end());
  taken.insert(outputs.begin(), outputs.end());
  for (std::size_t id = inputs.size(); id < names.size(); ++id) {
    if (!names[id].empty()) continue;
    names[id] = fmt::format("v{}", id);
    while (taken.contains(names[id])) names[id] += "_";
  }
  return names;
}

Json names_json(const Names& names, const ValueIds& ids) {
  return mapped(ids, [&](ValueId id) { return names[id]; });
}

void write_function(Json& json, const Function& function, const Names& names) {
  json["inputs"] = Json::object();
  for (ValueId id = 0; id < function.parameters; ++id) json["inputs"][names[id]] = type_json(function.values[id]);
  json["ops"] = Json::array();
  for (const Node& node : function.nodes) {
    Json step;
    step["op"] = node.name();
    step["in"] = names_json(names, node.in);
    step["out"] = names_json(names, node.out);
    step["attrs"] = attrs_json(node);
    if (node.calls_function()) step["attrs"]["function"] = function_name(node.function());
    json["ops"].push_back(std::move(step));
  }
  json["outputs"] = names_json(names, function.outputs);
}

using TensorWriter = std::function<Json(const std::string& place, const Tensor&)>;

Json probes_json(std::string_view section, const std::vector<std::optional<Tensor>>& probes, const Names& names,
                 const TensorWriter& write) {
  Json json = Json::object();
  for (std::size_t i = 0; i < probes.size(); ++i) {
    const std::optional<Tensor>& probe = probes[i];
    json[names[i]] = probe ? write(fmt::format("{}/{}", section, names[i]), *probe) : Json();
  }
  return json;
}

Json written_case(const Case& test, const TensorWriter& write) {
  Json json;
  json["assay_case"] = 1;
  json["name"] = test.name;
  for (Index i = 0; i + 1 < std::ssize(test.program.functions); ++i) {
    const Function& function = test.program.functions[i];
    write_function(json["functions"][function_name(i)], function, value_names(function, {}, {}));
  }
  const Function& entry = test.program.entry();
  const Names names = value_names(entry, test.input_names, test.output_names);
  write_function(json, entry, names);
  if (test.kernel_node) json["ops"].at(*test.kernel_node)["kernel"] = true;
  for (std::size_t i = 0; i < test.inputs.size(); ++i) {
    Json& input = json["inputs"][names[i]] = write("inputs/" + names[i], test.inputs[i]);
    if (test.layout(i) != MemoryLayout::compact) input["layout"] = name_of(test.layout(i));
  }
  // An output that is also an input, or an earlier output, needs a step of its own to carry its name.
  for (std::size_t i = 0; i < entry.outputs.size(); ++i) {
    if (names[entry.outputs[i]] == test.output_names[i]) continue;
    json["ops"].push_back({{"op", "contiguous"},
                           {"in", names_json(names, {entry.outputs[i]})},
                           {"out", Json::array({test.output_names[i]})}});
  }
  json["outputs"] = test.output_names;
  if (!test.kernel_call.empty()) json["call"] = parse_json(test.kernel_call);
  json["checks"] = Json::array();
  for (const Check check : test.checks) json["checks"].push_back(name_of(check));
  json["direction"] = probes_json("direction", test.direction, test.input_names, write);
  json["cotangent"] = probes_json("cotangent", test.cotangent, test.output_names, write);
  for (std::size_t i = 0; i < test.cotangent.size(); ++i) {
    if (const MemoryLayout layout = test.cotangent_layout(i); layout != MemoryLayout::compact)
      json["cotangent"][test.output_names[i]]["layout"] = name_of(layout);
  }
  for (const Case& each : test.earlier) json["after"].push_back(case_json(each));
  return json;
}

}  // namespace

Json case_json(const Case& test) {
  return written_case(test, [](const std::string& /*place*/, const Tensor& tensor) { return tensor_json(tensor); });
}

bool fits_script(const Case& test) {
  const auto fits = [](const TensorType& type) { return element_count(type.shape) <= most_written_elements; };
  const Function& entry = test.program.entry();
  return std::ranges::all_of(entry.parameter_types(), fits) && std::ranges::all_of(entry.output_types(), fits);
}

CaseBundle bundle_of(const Case& test, const std::string& tensor_file) {
  NamedTensors large;
  Json json = written_case(test, [&](const std::string& place, const Tensor& tensor) -> Json {
    if (tensor.size() <= most_written_elements || !fits_safetensors(tensor.dtype())) return tensor_json(tensor);
    large[place] = &tensor;
    return {{"file", tensor_file}, {"name", place}};
  });
  return {std::move(json), std::move(large)};
}

}  // namespace assay
