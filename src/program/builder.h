#pragma once

#include <string_view>
#include <vector>

#include "program/program.h"

namespace assay {

// Adds one function to a program, validating each step. Every method throws an InputError for a step that does not fit.
class Builder {
 public:
  Builder(Program& program, const std::vector<TensorType>& parameters);

  // An op of the table, or `call`, `loop` or `value_and_grad` with `function` as an index.
  ValueIds add(std::string_view op, ValueIds operands, const Attrs& attrs = {});
  // As `add`, but returns only the first result.
  ValueId apply(std::string_view op, ValueIds operands, const Attrs& attrs = {});

  // The values, each in the dtype of its type.
  ValueIds converted(ValueIds values, const std::vector<TensorType>& wanted);

  ValueId constant(Tensor tensor, bool is_number = false);
  ValueId scalar(Dtype dtype, std::complex<double> value);

  [[nodiscard]] TensorType type(ValueId value) const { return function_.values.at(value); }

  // Appends the function to the program, without the steps that no output needs, and returns its index.
  Index finish(ValueIds outputs);
  // The same with every step, for a program that is to be timed whether or not its results are read.
  Index finish_whole(ValueIds outputs);

 private:
  ValueIds add_control(Node::Kind kind, ValueIds operands, const Attrs& attrs);
  ValueIds append(Node node, const std::vector<TensorType>& results);

  Program* program_;
  Function function_;
};

// The function without the steps and values that no output needs.
Function pruned(const Function& function);

}  // namespace assay
