#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/json.h"
#include "program/builder.h"
#include "program/case_file.h"
#include "program/program_json.h"
#include "tensor/random.h"

namespace assay {
namespace {

template <class Visit>
void for_each_member(const Json& parent, std::string_view key, Visit visit) {
  const Json* object = optional_member(parent, key);
  if (object == nullptr) return;
  within(key, [&] { as_object(*object); });
  for (const auto& item : object->items()) {
    within(fmt::format("{}.{}", key, item.key()), [&] { visit(item.key(), item.value()); });
  }
}

template <class Visit>
void for_each_item(const Json& parent, std::string_view key, Visit visit) {
  const Json& list = member(parent, key);
  within(key, [&] { as_array(list); });
  for (std::size_t i = 0; i < list.size(); ++i) within(fmt::format("{}[{}]", key, i), [&] { visit(list[i]); });
}

class Scope {
 public:
  explicit Scope(std::string kind) : kind_(std::move(kind)) {}

  void define(const std::string& name, int id) {
    if (!ids_.emplace(name, id).second) throw InputError("the {} '{}' is defined twice", kind_, name);
  }

  [[nodiscard]] int find(const std::string& name) const {
    if (const auto found = ids_.find(name); found != ids_.end()) return found->second;
    std::vector<std::string> known;
    known.reserve(ids_.size());
    for (const auto& [each, id] : ids_) known.push_back(each);
    throw unknown_name(kind_, name, known);
  }

 private:
  std::string kind_;
  std::map<std::string, int> ids_;
};

ValueIds read_step(const Json& step, Builder& builder, const Scope& values, const Scope& functions) {
  allow_only_keys(step, {"op", "in", "out", "attrs", "notes"});
  const Json& op_name = member(step, "op");
  const std::string op = within("op", [&] { return as_text(op_name); });
  if (op == "constant") {
    const Json& tensor = member(step, "attrs");
    return {builder.constant(within("attrs", [&] { return read_tensor(tensor); }))};
  }
  ValueIds operands;
  for_each_item(step, "in", [&](const Json& name) { operands.push_back(values.find(as_text(name))); });
  Attrs attrs;
  if (const Json* given = optional_member(step, "attrs")) attrs = within("attrs", [&] { return read_attrs(*given); });
  if (attrs["function"].is_text()) attrs.set("function", functions.find(attrs["function"].text()));
  return builder.add(op, operands, attrs);
}

// Reads the keys that a case and a function share, and returns the function's index.
int read_function(const Json& json, Program& program, const Scope& functions) {
  Scope values("value");
  std::vector<TensorType> parameters;
  member(json, "inputs");
  for_each_member(json, "inputs", [&](const std::string& name, const Json& input) {
    values.define(name, static_cast<int>(parameters.size()));
    parameters.push_back(read_type(input));
  });
  Builder builder(program, parameters);
  for_each_item(json, "ops", [&](const Json& step) {
    const ValueIds results = read_step(step, builder, values, functions);
    if (member(step, "out").is_array() && step["out"].size() != results.size()) {
      throw InputError("{} has {} results, but 'out' names {}", as_text(step["op"]), results.size(),
                       step["out"].size());
    }
    auto result = results.begin();
    for_each_item(step, "out", [&](const Json& name) { values.define(as_text(name), *result++); });
  });
  ValueIds outputs;
  for_each_item(json, "outputs", [&](const Json& name) { outputs.push_back(values.find(as_text(name))); });
  return static_cast<int>(builder.finish(outputs));
}

Tensor draw_input(const TensorType& type, const Json& recipe, Random random) {
  allow_only_keys(recipe, {"distribution", "deviation", "low", "high"});
  if (!is_floating(type.dtype)) throw InputError("only floating inputs can be drawn");
  const auto number = [&](std::string_view key, double fallback) {
    const Json* given = optional_member(recipe, key);
    return given != nullptr ? within(key, [&] { return as_number(*given); }) : fallback;
  };
  const std::string& distribution = as_text(member(recipe, "distribution"));
  if (distribution == "normal") return normal_tensor(type, number("deviation", 1), random);
  if (distribution == "uniform") return uniform_tensor(type, number("low", 0), number("high", 1), random);
  throw unknown_name("distribution", distribution, {"normal", "uniform"});
}

Tensor read_input(const Json& json, Random random) {
  allow_only_keys(json, {"dtype", "shape", "data", "random", "layout", "notes"});
  const Json* recipe = optional_member(json, "random");
  if (recipe == nullptr) return read_tensor(json);
  if (json.contains("data")) throw InputError("give 'data' or 'random', not both");
  const TensorType type = read_type(json);
  return within("random", [&] { return draw_input(type, *recipe, random); });
}

// Replaces drawn probes by those that the file gives. A null there takes the tensor out of the differentiation.
void read_probes(const Json& json, std::string_view key, const std::vector<std::string>& names,
                 std::vector<std::optional<Tensor>>& probes) {
  for_each_member(json, key, [&](const std::string& name, const Json& given) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) throw unknown_name(key == "direction" ? "input" : "output", name, names);
    std::optional<Tensor>& probe = probes[found - names.begin()];
    if (given.is_null()) return probe.reset();
    if (!probe) throw InputError("only floating tensors are differentiated");
    Tensor tensor = read_tensor(given);
    if (tensor.type() != probe->type()) {
      throw InputError("must be {}, not {}", describe(probe->type()), describe(tensor.type()));
    }
    probe = std::move(tensor);
  });
}

// A few bytes of a file can ask for inputs and probes of any size.
void require_room(const Function& entry) {
  constexpr Index most_held_elements = Index{1} << 28;
  Index held = 0;
  for (const auto& types : {entry.parameter_types(), entry.output_types()}) {
    for (const TensorType& type : types) held += element_count(type.shape);
  }
  if (held > most_held_elements)
    throw InputError("its inputs and outputs have {} elements, above the limit of {}", held, most_held_elements);
}

template <class T>
void append_once(std::vector<T>& items, const T& item, std::string_view name) {
  if (std::ranges::find(items, item) != items.end()) throw InputError("'{}' is listed twice", name);
  items.push_back(item);
}

}  // namespace

Case read_case(const Json& json, std::uint64_t seed) {
  if (!as_object(json).contains("assay_case")) throw InputError("not a case file: the key 'assay_case' is missing");
  if (json["assay_case"] != 1) {
    throw InputError("assay_case is {}, and this assay reads version 1", json_text(json["assay_case"]));
  }
  allow_only_keys(json, {"assay_case", "name", "functions", "inputs", "ops", "outputs", "checks", "direction",
                         "cotangent", "notes"});
  Case test;
  if (const Json* name = optional_member(json, "name")) test.name = within("name", [&] { return as_text(*name); });

  Scope functions("function");
  for_each_member(json, "functions", [&](const std::string& name, const Json& function) {
    allow_only_keys(function, {"inputs", "ops", "outputs", "notes"});
    functions.define(name, read_function(function, test.program, functions));
  });
  read_function(json, test.program, functions);
  require_room(test.program.entry());
  for_each_member(json, "inputs", [&](const std::string& name, const Json& input) {
    test.input_names.push_back(name);
    test.inputs.push_back(read_input(input, Random(seed, name)));
    const Json* layout = optional_member(input, "layout");
    test.layouts.push_back(layout == nullptr ? MemoryLayout::compact : parse_layout(as_text(*layout)));
  });
  for_each_item(json, "outputs",
                [&](const Json& name) { append_once(test.output_names, as_text(name), as_text(name)); });

  if (optional_member(json, "checks") != nullptr) {
    test.checks.clear();
    for_each_item(json, "checks",
                  [&](const Json& name) { append_once(test.checks, parse_check(as_text(name)), as_text(name)); });
  }
  draw_probes(test, seed);
  read_probes(json, "direction", test.input_names, test.direction);
  read_probes(json, "cotangent", test.output_names, test.cotangent);
  return test;
}

Case read_case(const std::filesystem::path& path, std::uint64_t seed) {
  const Json json = read_json(path);
  Case test = within(path.string(), [&] { return read_case(json, seed); });
  if (test.name.empty()) test.name = path.stem().string();
  return test;
}

}  // namespace assay
