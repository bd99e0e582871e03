#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "base/json_fwd.h"
#include "program/case.h"
#include "subject/function_name.h"
#include "subject/subject.h"
#include "tensor/random.h"
#include "worker/channel.h"
#include "worker/tensor_file.h"

namespace assay {

struct TracingOptions {
  // FILE.py:FUNCTION, which returns example arguments. Empty for `get_inputs` in the function's own file, if it is
  // there.
  std::string inputs;
  // The subject whose arrays the kernel takes.
  std::optional<Subject> host;
  // The number of arguments that the kernel asks for, in case the function has no signature.
  std::optional<int> operands;
  // Whether the gradient of each recording must agree with the function's, and not only its value.
  bool needs_gradient = true;
};

// What a function's example arguments say of the inputs that it takes.
struct Examples {
  // The tensors among the arguments.
  std::vector<TensorType> arguments;
  // The shapes that those may have, as a ShapeSpec.
  std::string shapes;
  // The shapes in which each free axis is at its shortest.
  std::vector<Shape> least_shapes;
  // A module's parameters and buffers. They are the last inputs of each case.
  std::vector<Tensor> parameters;
  // The inputs of this dtype take that of the hunt.
  Dtype dtype = Dtype::float32;
};

// A Python function or module that is recorded anew for each list of input types, in a process that stays alive. Any
// thread may call its methods. They throw an InputError where the function does not take the inputs, and a RunError
// where a recording does not agree with the function.
class TracedFunction {
 public:
  // Throws an InputError where the function cannot be loaded, or cannot be recorded on its examples.
  TracedFunction(const FunctionName& name, TracingOptions options);

  [[nodiscard]] const std::string& name() const { return name_; }
  // The number of tensors among its arguments.
  [[nodiscard]] int operands() const { return operands_; }
  [[nodiscard]] const std::optional<Examples>& examples() const { return examples_; }

  // The arguments' tensors in these shapes, and then the parameters. Floating arguments are zero, and the others drawn.
  std::vector<Tensor> inputs_for(Dtype dtype, const std::vector<Shape>& shapes, Random& random);
  // The case along the path that ordinary values take. It has no direction or cotangent yet.
  Case case_for(std::vector<Tensor> inputs);
  // Records the case's program again on its own inputs, if the function reads values to choose its path.
  void follow_values(Case& test);

 private:
  struct Recording;

  void start(const FunctionName& name, const TracingOptions& options);
  Json ask(const std::string& request);
  std::shared_ptr<const Recording> recording_for(const std::vector<TensorType>& types);

  std::string name_;
  TensorFile tensors_;
  std::optional<Channel> channel_;
  std::mutex asking_;
  int operands_ = 0;
  std::optional<Examples> examples_;
  // By the text of the request.
  std::map<std::string, std::shared_ptr<const Recording>> recordings_;
  // What the user has been told.
  std::vector<std::string> notes_;
};

}  // namespace assay
