#include "program/stopped_gradients.h"

#include "base/lists.h"
#include "program/builder.h"

namespace assay {
namespace {

bool is_stop(const Node& node) { return node.kind == Node::table_op && node.op->stops_gradient; }

ValueIds stopped_values(const Function& function) {
  ValueIds stopped;
  for (const Node& node : function.nodes) {
    if (is_stop(node)) stopped.push_back(node.out[0]);
  }
  return stopped;
}

ValueIds first_values(std::size_t count) {
  return mapped(counting(static_cast<Index>(count)), [](Index id) { return static_cast<ValueId>(id); });
}

ValueIds values_at(const ValueIds& renamed, const ValueIds& ids) {
  return mapped(ids, [&](ValueId id) { return renamed[id]; });
}

class Hoisting {
 public:
  explicit Hoisting(const Program& program)
      : program_(&program), is_differentiated_(program.functions.size()), is_inner_(program.functions.size()) {
    for (std::size_t caller = program.functions.size(); caller-- > 0;) {
      for (const Node& node : program.functions[caller].nodes) {
        if (!node.calls_function()) continue;
        if (is_differentiated_[caller]) is_inner_[node.function()] = true;
        if (is_differentiated_[caller] || node.kind == Node::value_and_grad) is_differentiated_[node.function()] = true;
      }
    }
  }

  Program run() && {
    for (std::size_t at = 0; at < program_->functions.size(); ++at) {
      const Function& function = program_->functions[at];
      const bool is_hoisted = is_differentiated_[at] && !is_inner_[at] && !stopped_values(function).empty();
      with_constants_.push_back(is_hoisted ? rebuilt(function, Stops::given) : -1);
      plain_.push_back(rebuilt(function, is_inner_[at] ? Stops::kept : Stops::dropped));
    }
    return std::move(result_);
  }

 private:
  // With `given`, the stopped values are further parameters.
  enum class Stops : std::uint8_t { kept, dropped, given };

  Index rebuilt(const Function& function, Stops stops) {
    std::vector<TensorType> parameters = function.parameter_types();
    if (stops == Stops::given)
      std::ranges::copy(function.types_of(stopped_values(function)), back_inserter(parameters));
    Builder builder(result_, parameters);
    return builder.finish(
        values_at(copied(builder, function, first_values(parameters.size()), stops), function.outputs));
  }

  // Adds the function's steps, and returns the builder's value for each of its own.
  // NOLINTNEXTLINE(misc-no-recursion): a function calls only earlier ones.
  ValueIds copied(Builder& builder, const Function& function, const ValueIds& arguments, Stops stops) {
    ValueIds renamed(arguments.begin(), arguments.begin() + function.parameters);
    renamed.resize(function.values.size());
    auto next_given = arguments.begin() + function.parameters;
    for (const Node& node : function.nodes) {
      ValueIds in = values_at(renamed, node.in);
      Attrs attrs = node.attrs;
      if (node.calls_function()) attrs.set("function", plain_[node.function()]);
      if (node.kind == Node::value_and_grad && with_constants_[node.function()] >= 0) {
        const Function& callee = program_->functions[node.function()];
        std::ranges::copy(values_at(copied(builder, callee, in, Stops::dropped), stopped_values(callee)),
                          back_inserter(in));
        attrs.set("function", with_constants_[node.function()]);
      }
      if (is_stop(node) && stops != Stops::kept) {
        renamed[node.out[0]] = stops == Stops::given ? *next_given++ : in[0];
        continue;
      }
      const ValueIds out = node.kind == Node::constant ? ValueIds{builder.constant(*node.data, node.is_number)}
                                                       : builder.add(node.name(), std::move(in), attrs);
      for (std::size_t k = 0; k < out.size(); ++k) renamed[node.out[k]] = out[k];
    }
    return renamed;
  }

  const Program* program_;
  // By function: whether a gradient is taken through it, and whether such a function calls it.
  std::vector<bool> is_differentiated_;
  std::vector<bool> is_inner_;
  // By function, its two forms in the result. The second is -1 where there is none.
  Indices plain_;
  Indices with_constants_;
  Program result_;
};

}  // namespace

Program without_stopped_gradients(const Program& program) { return Hoisting(program).run(); }

}  // namespace assay
