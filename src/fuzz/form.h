#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fuzz/shape_spec.h"
#include "fuzz/value_spec.h"
#include "program/case.h"
#include "worker/traced_function.h"

namespace assay {

// A constant operand.
struct Number {
  int position = 0;
  double value = 0;
  // Whether the library gets it as a Python number, and not as a tensor.
  bool is_bare = true;
};

struct Call {
  const Op* op = nullptr;
  Attrs attrs;
  // Positions among the inputs and then the first result of each earlier call. Empty for all the inputs.
  std::vector<int> operands;
  // A constant that is inserted among `operands`, at its own position.
  std::optional<Number> number;
};

// A fixed seed for the weights of the invariants. The cotangents already vary from case to case.
constexpr std::uint64_t invariants_seed = 0;

// A program whose shapes are still open, so that a failure can be tried again at other sizes.
struct Form {
  // Empty where `traced` makes the program.
  std::vector<Call> calls;
  bool as_invariants = false;
  std::shared_ptr<TracedFunction> traced;
  // The shapes that a kernel takes. Null unless the form is a kernel's.
  std::shared_ptr<const ShapeSpec> accepted;
  // Null where any value will do.
  std::shared_ptr<const ValueSpec> values;
  // The names of a kernel's inputs that get no gradient, and of those that it may overwrite, `cotangent` among them.
  std::vector<std::string> fixed;
  std::vector<std::string> overwritten;
  // The multiply-adds at the smallest shapes that a kernel takes, where its examples tell.
  double least_work = 0;

  // How many of a case's last inputs are a module's parameters, whose values are given.
  [[nodiscard]] std::size_t parameter_count() const;

  // The op, the traced function, or several ops joined by '+'.
  [[nodiscard]] std::string topic() const;
  // The case on these inputs, without probes. Throws an InputError where the inputs do not fit.
  [[nodiscard]] Case case_for(std::vector<Tensor> inputs) const;
};

// The program's outputs, computed in float64 and rounded to their dtypes.
std::vector<Tensor> outputs_of(const Program& program, const std::vector<Tensor>& inputs);

// The inputs, and then what each call of a composed form gives on them, rounded to its dtype.
std::vector<Tensor> values_of(const Form& form, const std::vector<Tensor>& inputs);

}  // namespace assay
