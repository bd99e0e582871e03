#include "program/builder.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "base/error.h"

namespace assay {
namespace {

constexpr std::size_t most_ops = 1'000'000;
constexpr std::size_t most_parameters = 10'000;
constexpr std::size_t most_functions = 10'000;
// Whatever walks a program recurses into its calls, so their depth is limited.
constexpr int deepest_calls = 64;

void require_shallow_calls(const Program& program, const Function& function) {
  std::set<const Function*> level{&function};
  for (int depth = 0; !level.empty(); ++depth) {
    if (depth > deepest_calls) throw InputError("calls and loops nest deeper than the limit of {}", deepest_calls);
    std::set<const Function*> callees;
    for (const Function* caller : level) {
      for (const Node& node : caller->nodes) {
        if (node.calls_function()) callees.insert(&program.functions[node.function()]);
      }
    }
    level = std::move(callees);
  }
}

void require_types(std::string_view what, const std::vector<TensorType>& found, const std::vector<TensorType>& wanted) {
  if (found.size() != wanted.size()) throw InputError("needs {} {}s, not {}", wanted.size(), what, found.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (found[i] != wanted[i]) {
      throw InputError("{} {} must be {}, not {}", what, i, describe(wanted[i]), describe(found[i]));
    }
  }
}

std::vector<TensorType> gradient_results(const Function& callee, Attrs& attrs) {
  std::vector<TensorType> results = callee.output_types();
  if (results.size() != 1 || results[0].rank() != 0 || !is_floating(results[0].dtype) || is_complex(results[0].dtype)) {
    throw InputError("the function must return one real scalar");
  }
  const auto differentiable = [&](Index i) {
    return i >= 0 && i < callee.parameters && is_floating(callee.values[i].dtype);
  };
  if (attrs["wrt"].is_null()) {
    Indices all = counting(callee.parameters);
    std::erase_if(all, [&](Index i) { return !differentiable(i); });
    attrs.set("wrt", all);
  }
  const Indices wrt = attrs["wrt"].integers();
  if (wrt.empty()) throw InputError("there is no operand to differentiate");
  for (const Index position : wrt) {
    if (!differentiable(position)) throw InputError("wrt: {} is not the position of a floating operand", position);
    if (std::ranges::count(wrt, position) > 1) throw InputError("wrt: {} appears twice", position);
    results.push_back(callee.values[position]);
  }
  return results;
}

}  // namespace

Builder::Builder(Program& program, const std::vector<TensorType>& parameters)
    : program_(&program), function_{.parameters = static_cast<int>(parameters.size()), .values = parameters} {
  if (parameters.size() > most_parameters) throw InputError("has more inputs than the limit of {}", most_parameters);
  for (const TensorType& parameter : parameters) validate(parameter.shape);
}

ValueIds Builder::add(std::string_view op, ValueIds operands, const Attrs& attrs) {
  for (const Node::Kind kind : {Node::call, Node::loop, Node::value_and_grad}) {
    if (Node{.kind = kind}.name() == op) return within(op, [&] { return add_control(kind, operands, attrs); });
  }
  const Op& entry = op_named(op);
  Signature signature = within(op, [&] { return resolve(entry, function_.types_of(operands), attrs); });
  operands = converted(std::move(operands), signature.operands);
  return append({.op = &entry, .in = std::move(operands), .attrs = std::move(signature.attrs)}, signature.results);
}

ValueIds Builder::converted(ValueIds values, const std::vector<TensorType>& wanted) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (type(values[i]).dtype != wanted[i].dtype)
      values[i] = apply("to", {values[i]}, {{"dtype", std::string(name_of(wanted[i].dtype))}});
  }
  return values;
}

ValueId Builder::apply(std::string_view op, ValueIds operands, const Attrs& attrs) {
  return add(op, std::move(operands), attrs).front();
}

ValueId Builder::constant(Tensor tensor, bool is_number) {
  const TensorType result = tensor.type();
  if (is_number && result.rank() > 0) throw InputError("a number has the shape [], not {}", describe(result.shape));
  const auto data = std::make_shared<const Tensor>(std::move(tensor));
  return append({.kind = Node::constant, .data = data, .is_number = is_number}, {result}).front();
}

ValueId Builder::scalar(Dtype dtype, std::complex<double> value) {
  Tensor tensor({dtype, {}});
  tensor.set(0, value);
  return constant(std::move(tensor));
}

Index Builder::finish(ValueIds outputs) {
  const Index position = finish_whole(std::move(outputs));
  program_->functions.back() = pruned(function_);
  return position;
}

Index Builder::finish_whole(ValueIds outputs) {
  if (outputs.empty()) throw InputError("there are no outputs");
  if (program_->functions.size() == most_functions)
    throw InputError("there are more functions than the limit of {}", most_functions);
  require_shallow_calls(*program_, function_);
  function_.outputs = std::move(outputs);
  program_->functions.push_back(function_);
  return std::ssize(program_->functions) - 1;
}

ValueIds Builder::add_control(Node::Kind kind, ValueIds operands, const Attrs& attrs) {
  std::vector<Attribute> declared{{"function", Attribute::integer}};
  if (kind == Node::loop) declared.push_back({"count", Attribute::integer});
  if (kind == Node::value_and_grad) declared.push_back({"wrt", Attribute::integers, Attr()});
  Node node{.kind = kind, .in = std::move(operands), .attrs = complete(attrs, declared)};
  if (node.function() < 0 || node.function() >= std::ssize(program_->functions)) {
    throw InputError("there is no function {} yet", node.function());
  }
  const Function& callee = program_->functions[node.function()];
  require_types("operand", function_.types_of(node.in), callee.parameter_types());
  std::vector<TensorType> results = callee.output_types();
  if (kind == Node::loop) {
    if (node.attrs["count"].integer() < 0) throw InputError("count must not be negative");
    std::vector<TensorType> carried = callee.parameter_types();
    carried.resize(std::min(carried.size(), results.size()));
    require_types("result", results, carried);
  }
  if (kind == Node::value_and_grad) results = gradient_results(callee, node.attrs);
  return append(std::move(node), results);
}

ValueIds Builder::append(Node node, const std::vector<TensorType>& results) {
  if (function_.nodes.size() == most_ops) throw InputError("a function has more ops than the limit of {}", most_ops);
  for (const TensorType& result : results) {
    node.out.push_back(static_cast<ValueId>(function_.values.size()));
    function_.values.push_back(result);
  }
  function_.nodes.push_back(std::move(node));
  return function_.nodes.back().out;
}

Function pruned(const Function& function) {
  std::vector<bool> needed(function.values.size());
  const auto is_needed = [&](const Node& node) {
    return std::ranges::any_of(node.out, [&](ValueId id) { return needed[id]; });
  };
  for (const ValueId id : function.outputs) needed.at(id) = true;
  for (const Node& node : std::views::reverse(function.nodes)) {
    if (!is_needed(node)) continue;
    for (const ValueId id : node.in) needed[id] = true;
  }

  Function result{.parameters = function.parameters, .values = function.parameter_types()};
  ValueIds renamed(function.values.size());
  for (ValueId id = 0; id < function.parameters; ++id) renamed[id] = id;
  for (Node node : function.nodes) {
    if (!is_needed(node)) continue;
    for (ValueId& id : node.in) id = renamed[id];
    for (ValueId& id : node.out) {
      result.values.push_back(function.values[id]);
      id = renamed[id] = static_cast<ValueId>(result.values.size()) - 1;
    }
    result.nodes.push_back(std::move(node));
  }
  for (const ValueId id : function.outputs) result.outputs.push_back(renamed[id]);
  return result;
}

}  // namespace assay
