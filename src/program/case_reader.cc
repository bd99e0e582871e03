#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/json.h"
#include "base/lists.h"
#include "program/builder.h"
#include "program/case_bundle.h"
#include "program/case_file.h"
#include "program/program_json.h"
#include "program/saved_tensor.h"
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

constexpr std::array<std::string_view, 3> tensor_sections{"inputs", "direction", "cotangent"};

bool names_file(const Json& tensor) { return tensor.is_object() && tensor.contains("file"); }

// The tensors that came from other files, by their section and their name in it.
using SavedTensors = std::map<std::pair<std::string_view, std::string>, Tensor>;

Tensor rounded_to(Dtype dtype, const Tensor& saved) {
  if (!is_floating(dtype) || !is_floating(saved.dtype()) || (is_complex(saved.dtype()) && !is_complex(dtype)))
    throw InputError("the file holds {}, which cannot be rounded to {}", name_of(saved.dtype()), name_of(dtype));
  Tensor tensor({dtype, saved.shape()});
  for (Index i = 0; i < tensor.size(); ++i) tensor.set(i, saved.at(i));
  return tensor;
}

using TensorLoader = std::function<Tensor(const std::string& file, const std::optional<std::string>& name)>;

// Reads the file that `json` names, and leaves the tensor's dtype and shape in its place.
Tensor take_saved(Json& json, const TensorLoader& load) {
  if (json.contains("data") || json.contains("random")) throw InputError("give one of 'data', 'random' and 'file'");
  allow_only_keys(json, {"file", "name", "dtype", "shape", "layout", "notes"});
  const auto name =
      optional_member(json, "name") != nullptr ? std::optional(read_member(json, "name", as_text)) : std::nullopt;
  Tensor tensor = load(read_member(json, "file", as_text), name);
  json.erase("file");
  json.erase("name");
  json.emplace("dtype", name_of(tensor.dtype()));
  json.emplace("shape", tensor.shape());
  const TensorType stated = read_type(json);
  if (stated.shape != tensor.shape())
    throw InputError("the file's tensor has shape {}, not {}", describe(tensor.shape()), describe(stated.shape));
  return stated.dtype == tensor.dtype() ? tensor : rounded_to(stated.dtype, tensor);
}

SavedTensors take_all_saved(Json& json, const TensorLoader& load) {
  SavedTensors saved;
  for (const std::string_view section : tensor_sections) {
    for_each_member(json, section, [&](const std::string& name, const Json& tensor) {
      if (names_file(tensor)) saved[{section, name}] = take_saved(json[section][name], load);
    });
  }
  return saved;
}

class Scope {
 public:
  explicit Scope(std::string kind) : kind_(std::move(kind)) {}

  void define(const std::string& name, int id) {
    if (!ids_.emplace(name, id).second) throw InputError("the {} '{}' is defined twice", kind_, name);
  }

  [[nodiscard]] int find(const std::string& name) const {
    if (const auto found = ids_.find(name); found != ids_.end()) return found->second;
    throw unknown_name(kind_, name, mapped(ids_, [](const auto& each) { return each.first; }));
  }

 private:
  std::string kind_;
  std::map<std::string, int> ids_;
};

ValueIds read_step(const Json& step, Builder& builder, const Scope& values, const Scope& functions) {
  allow_only_keys(step, {"op", "in", "out", "attrs", "kernel", "notes"});
  const Json& op_name = member(step, "op");
  const std::string op = within("op", [&] { return as_text(op_name); });
  if (op == "constant") {
    if (const Json* in = optional_member(step, "in"); in != nullptr && *in != Json::array())
      throw InputError("in: a constant has no operands");
    const Node node = read_member(step, "attrs", read_constant);
    return {within("attrs", [&] { return builder.constant(*node.data, node.is_number); })};
  }
  ValueIds operands;
  for_each_item(step, "in", [&](const Json& name) { operands.push_back(values.find(as_text(name))); });
  Attrs attrs;
  if (const Json* given = optional_member(step, "attrs")) attrs = within("attrs", [&] { return read_attrs(*given); });
  if (attrs["function"].is_text()) attrs.set("function", functions.find(attrs["function"].text()));
  return builder.add(op, operands, attrs);
}

bool is_for_kernel(const Json& step) {
  return optional_member(step, "kernel") != nullptr && read_member(step, "kernel", as_flag);
}

// Returns the position of the kernel's node. Building inserts and drops nodes, so that node is found by one of its
// results, which was appended to the entry's outputs and is removed here.
std::size_t take_kernel_node(Function& entry) {
  const ValueId result = entry.outputs.back();
  entry.outputs.pop_back();
  if (pruned(entry).nodes.size() != entry.nodes.size()) throw InputError("no output needs the kernel's step");
  const auto makes_it = [&](const Node& node) { return node.out[0] == result; };
  return std::ranges::find_if(entry.nodes, makes_it) - entry.nodes.begin();
}

// Reads the keys that a case and a function share, and returns the function's index.
int read_function(const Json& json, Case& test, const Scope& functions, bool is_entry) {
  Scope values("value");
  std::vector<TensorType> parameters;
  member(json, "inputs");
  for_each_member(json, "inputs", [&](const std::string& name, const Json& input) {
    if (!is_entry) allow_only_keys(input, {"dtype", "shape", "notes"});
    values.define(name, static_cast<int>(parameters.size()));
    parameters.push_back(read_type(input));
  });
  Builder builder(test.program, parameters);
  std::optional<ValueId> kernel_result;
  for_each_item(json, "ops", [&](const Json& step) {
    const ValueIds results = read_step(step, builder, values, functions);
    if (member(step, "out").is_array() && step["out"].size() != results.size()) {
      throw InputError("{} has {} results, but 'out' names {}", as_text(step["op"]), results.size(),
                       step["out"].size());
    }
    if (is_for_kernel(step)) {
      if (!is_entry || kernel_result || step["op"] == "constant")
        throw InputError("kernel: it can stand for one of the case's own steps, other than a constant");
      kernel_result = results[0];
    }
    auto result = results.begin();
    for_each_item(step, "out", [&](const Json& name) { values.define(as_text(name), *result++); });
  });
  ValueIds outputs;
  for_each_item(json, "outputs", [&](const Json& name) { outputs.push_back(values.find(as_text(name))); });
  if (kernel_result) outputs.push_back(*kernel_result);
  const Index index = builder.finish(outputs);
  if (kernel_result) test.kernel_node = take_kernel_node(test.program.functions.back());
  return static_cast<int>(index);
}

Tensor draw_input(const TensorType& type, const Json& recipe, Random random) {
  if (!is_floating(type.dtype)) throw InputError("only floating inputs can be drawn");
  const auto number = [&](std::string_view key, double fallback) {
    const Json* given = optional_member(recipe, key);
    return given != nullptr ? within(key, [&] { return as_number(*given); }) : fallback;
  };
  const std::string distribution = read_member(recipe, "distribution", as_text);
  if (distribution == "normal") {
    within(distribution, [&] { allow_only_keys(recipe, {"distribution", "deviation"}); });
    return normal_tensor(type, number("deviation", 1), random);
  }
  if (distribution != "uniform") throw unknown_name("distribution", distribution, {"normal", "uniform"});
  within(distribution, [&] { allow_only_keys(recipe, {"distribution", "low", "high"}); });
  return uniform_tensor(type, number("low", 0), number("high", 1), random);
}

MemoryLayout read_layout(const Json& tensor) {
  if (optional_member(tensor, "layout") == nullptr) return MemoryLayout::compact;
  return read_member(tensor, "layout", [](const Json& name) { return parse_layout(as_text(name)); });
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
                 std::vector<std::optional<Tensor>>& probes, SavedTensors& saved) {
  for_each_member(json, key, [&](const std::string& name, const Json& given) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) throw unknown_name(key == "direction" ? "input" : "output", name, names);
    std::optional<Tensor>& probe = probes[found - names.begin()];
    if (given.is_null()) return probe.reset();
    if (!probe) throw InputError("only floating tensors are differentiated");
    std::vector<std::string> keys{"dtype", "shape", "data", "notes"};
    if (key == "cotangent") keys.emplace_back("layout");
    allow_only_keys(given, keys);
    Tensor tensor = saved.contains({key, name}) ? std::move(saved[{key, name}]) : read_tensor(given);
    if (tensor.type() != probe->type()) {
      throw InputError("must be {}, not {}", describe(probe->type()), describe(tensor.type()));
    }
    probe = std::move(tensor);
  });
}

void read_cotangent_layouts(const Json& json, Case& test) {
  for_each_member(json, "cotangent", [&](const std::string& name, const Json& given) {
    if (given.is_null() || read_layout(given) == MemoryLayout::compact) return;
    const std::size_t output = std::ranges::find(test.output_names, name) - test.output_names.begin();
    test.cotangent_layouts.resize(test.output_names.size());
    test.cotangent_layouts[output] = read_layout(given);
    if (test.cotangent_layout(output) == MemoryLayout::compact)
      throw InputError("layout: the data of an expanded tensor must repeat along an axis of two or more entries");
  });
}

// Limits the size of the inputs and outputs, since a few bytes of a file can ask for tensors of any size.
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

void require_case_file(const Json& json) {
  if (!as_object(json).contains("assay_case")) throw InputError("not a case file: the key 'assay_case' is missing");
  require_version(json, "assay_case", 1);
}

}  // namespace

Case read_outline(const Json& json) {
  allow_only_keys(json, {"assay_case", "name", "functions", "inputs", "ops", "outputs", "checks", "direction",
                         "cotangent", "call", "after", "notes"});
  Case test;
  if (const Json* name = optional_member(json, "name")) test.name = within("name", [&] { return as_text(*name); });

  Scope functions("function");
  for_each_member(json, "functions", [&](const std::string& name, const Json& function) {
    allow_only_keys(function, {"inputs", "ops", "outputs", "notes"});
    functions.define(name, read_function(function, test, functions, false));
  });
  read_function(json, test, functions, true);
  if (optional_member(json, "checks") != nullptr) {
    test.checks.clear();
    test.are_checks_named = true;
    for_each_item(json, "checks",
                  [&](const Json& name) { append_once(test.checks, parse_check(as_text(name)), as_text(name)); });
  }
  for_each_member(json, "inputs", [&](const std::string& name, const Json& /*input*/) {
    const Json* direction = optional_member(json, "direction");
    if (direction != nullptr && direction->contains(name) && direction->at(name).is_null())
      test.fixed_inputs.push_back(std::ssize(test.input_names));
    test.input_names.push_back(name);
  });
  for_each_item(json, "outputs",
                [&](const Json& name) { append_once(test.output_names, as_text(name), as_text(name)); });
  if (const Json* call = optional_member(json, "call"))
    test.kernel_call = within("call", [&] { return json_text(as_object(*call)); });
  return test;
}

namespace {

Case read_whole_case(const Json& json, std::uint64_t seed, SavedTensors saved, const Admission& admit) {
  Case test = read_outline(json);
  if (admit) admit(test);
  require_room(test.program.entry());
  for_each_member(json, "inputs", [&](const std::string& name, const Json& input) {
    test.inputs.push_back(saved.contains({"inputs", name}) ? std::move(saved[{"inputs", name}])
                                                           : read_input(input, Random(seed, name)));
    test.layouts.push_back(read_layout(input));
    if (test.layouts.back() == MemoryLayout::expanded) throw InputError("layout: only a cotangent can be expanded");
  });

  draw_probes(test, seed);
  read_probes(json, "direction", test.input_names, test.direction, saved);
  read_probes(json, "cotangent", test.output_names, test.cotangent, saved);
  read_cotangent_layouts(json, test);
  if (optional_member(json, "after") != nullptr) {
    for_each_item(json, "after", [&](const Json& earlier) {
      if (as_object(earlier).contains("after")) throw InputError("after: list all earlier cases in the last one");
      test.earlier.push_back(read_case(earlier, seed));
    });
  }
  return test;
}

}  // namespace

bool names_files(const Json& json) {
  return std::ranges::any_of(tensor_sections, [&](std::string_view section) {
    return json.contains(section) && std::ranges::any_of(json[section], names_file);
  });
}

Case read_case(const Json& json, std::uint64_t seed) {
  require_case_file(json);
  return read_whole_case(json, seed, {}, {});
}

Case read_bundle(CaseBundle bundle, std::uint64_t seed) {
  SavedTensors saved =
      take_all_saved(bundle.json, [&](const std::string& /*file*/, const std::optional<std::string>& name) {
        return *bundle.large.at(name.value_or(""));
      });
  return read_whole_case(bundle.json, seed, std::move(saved), {});
}

Case read_case(const std::filesystem::path& path, std::uint64_t seed, const Admission& admit) {
  Json json = read_json(path);
  Case test = within(path.string(), [&] {
    require_case_file(json);
    SavedTensors saved = take_all_saved(json, [&](const std::string& file, const std::optional<std::string>& name) {
      return read_saved_tensor(path.parent_path() / file, name);
    });
    return read_whole_case(json, seed, std::move(saved), admit);
  });
  if (test.name.empty()) test.name = path.stem().string();
  return test;
}

}  // namespace assay
