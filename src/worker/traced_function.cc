#include "worker/traced_function.h"

#include <map>

#include "base/error.h"
#include "base/json.h"
#include "base/lists.h"
#include "base/progress.h"
#include "program/case_file.h"
#include "program/program_json.h"
#include "subject/entry.h"
#include "subject/kernel.h"
#include "worker/traced_file.h"

namespace assay {
namespace {

// A module may take long to build its parameters.
constexpr double timeout = 600;
constexpr std::size_t most_recordings = 256;

// The file imports this library, and the tracer's Python lacks it.
struct MissingLibrary : InputError {
  MissingLibrary(const std::string& message, std::string library)
      : InputError("{}", message), name(std::move(library)) {}

  std::string name;
};

Tensor in_dtype(const Tensor& tensor, Dtype dtype) {
  if (tensor.dtype() == dtype) return tensor;
  Tensor rounded({dtype, tensor.shape()});
  for (Index i = 0; i < tensor.size(); ++i) rounded.set(i, tensor.at(i));
  return rounded;
}

double drawn_between(Dtype dtype, double low, double high, Random& random) {
  return is_float8(dtype) ? random.uniform(low, high)
                          : low + static_cast<double>(random.below(static_cast<Index>(high - low) + 1));
}

// Draws integers below `end` that differ along the axis, or throughout.
void fill_distinct(Tensor& tensor, std::optional<Index> axis, Index end, Random& random) {
  const Index length = axis ? tensor.shape().at(*axis) : tensor.size();
  const Index stride = axis ? row_major_strides(tensor.shape())[*axis] : 1;
  for (Index lane = 0; lane * length < tensor.size(); ++lane) {
    const Indices places = random.permutation(end);
    for (Index i = 0; i < length; ++i)
      tensor.set((lane / stride * length + i) * stride + lane % stride, static_cast<double>(places[i % end]));
  }
}

// An example may have more elements than a tensor can.
TensorType read_unbounded_type(const Json& json) {
  return {parse_dtype(as_text(member(json, "dtype"))), member(json, "shape")};
}

Examples read_examples(const Json& json, const TensorFile& tensors) {
  const Json& parameters = as_array(member(json, "parameters"));
  return {.arguments = mapped(as_array(member(json, "arguments")), read_unbounded_type),
          .shapes = as_text(member(json, "shapes")),
          .least_shapes = member(json, "least_shapes"),
          .parameters = tensors.read(parameters, mapped(parameters, read_type)),
          .dtype = parse_dtype(as_text(member(json, "dtype")))};
}

}  // namespace

struct TracedFunction::Recording {
  Case outline;
  // For each argument that is not floating, the least and the largest value, and then any others that it takes.
  std::vector<std::vector<double>> ranges;
  bool follows_values = false;
  // The arguments whose integers must all differ, or those along an axis.
  std::map<Index, std::optional<Index>> distinct;
};

TracedFunction::TracedFunction(const FunctionName& name, TracingOptions options) : name_(name.function) {
  // NumPy is in assay's own Python too, which is at hand sooner.
  const auto is_plain_numpy = [](const Entry& entry) {
    return entry.library.name == default_kernel_host(Device::cpu) && entry.source == Source::release &&
           entry.pip.empty() && entry.conda.empty();
  };
  if (options.host && is_plain_numpy(*options.host->entry)) options.host.reset();
  try {
    start(name, options);
  } catch (const MissingLibrary& missing) {
    options.host = find_subject(missing.name);
    start(name, options);
  }
}

void TracedFunction::start(const FunctionName& name, const TracingOptions& options) {
  std::vector<std::string> flags{"--serve=" + name.function,
                                 fmt::format("--operands={}", options.operands.value_or(1))};
  if (options.host) flags.push_back("--arrays=" + options.host->entry->library.name);
  if (!options.needs_gradient) flags.emplace_back("--values-only");
  if (!options.inputs.empty()) {
    const FunctionName inputs = within("--inputs", [&] { return parse_function_name(options.inputs); });
    flags.insert(flags.end(), {"--inputs-file=" + inputs.file.string(), "--inputs=" + inputs.function});
  }
  channel_.emplace(tracer_invocation(name.file, flags, options.host), std::vector<int>(), tensors_.descriptor());
  const Json greeting = ask("");
  operands_ = static_cast<int>(as_integer(member(greeting, "operands")));
  if (const Json* examples = optional_member(greeting, "examples")) examples_ = read_examples(*examples, tensors_);
  tensors_.clear();
}

Json TracedFunction::ask(const std::string& request) {
  try {
    Json reply = parse_json(channel_->exchange(request, timeout));
    if (const Json* library = optional_member(reply, "missing"))
      throw MissingLibrary(as_text(member(reply, "error")), as_text(*library));
    if (const Json* error = optional_member(reply, "error")) throw InputError("{}", as_text(*error));
    if (const Json* difference = optional_member(reply, "difference")) throw RunError("{}", as_text(*difference));
    for (const Json& note : reply.value("notes", Json::array())) {
      if (std::ranges::count(notes_, as_text(note)) == 0) tell("assay: {}\n", notes_.emplace_back(as_text(note)));
    }
    return reply;
  } catch (const WorkerFault& fault) {
    throw RunError("tracing {}: the tracer {}\n{}", name_, fault.what(), channel_->printed());
  }
}

std::shared_ptr<const TracedFunction::Recording> TracedFunction::recording_for(const std::vector<TensorType>& types) {
  const std::string request = json_text(mapped(types, type_json)) + "\n";
  const std::scoped_lock lock(asking_);
  if (const auto found = recordings_.find(request); found != recordings_.end()) return found->second;
  if (recordings_.size() == most_recordings) recordings_.clear();
  const Json reply = ask(request);
  Recording recording{read_outline(member(reply, "case")), member(reply, "ranges"),
                      as_flag(member(reply, "follows_values"))};
  for (const Json& each : as_array(member(reply, "distinct"))) {
    const Json* axis = optional_member(each, "axis");
    recording.distinct[as_integer(member(each, "input"))] =
        axis != nullptr ? std::optional(as_integer(*axis)) : std::nullopt;
  }
  return recordings_[request] = std::make_shared<Recording>(std::move(recording));
}

std::vector<Tensor> TracedFunction::inputs_for(Dtype dtype, const std::vector<Shape>& shapes, Random& random) {
  std::vector<TensorType> types = mapped(shapes, [&](const Shape& shape) { return TensorType{dtype, shape}; });
  if (!examples_) return mapped(types, [](const TensorType& type) { return Tensor(type); });
  const auto chosen = [&](Dtype own) { return own == examples_->dtype && is_floating(own) ? dtype : own; };
  for (std::size_t k = 0; k < types.size(); ++k) types[k].dtype = chosen(examples_->arguments.at(k).dtype);
  for (const Tensor& each : examples_->parameters) types.push_back({chosen(each.dtype()), each.shape()});
  const std::shared_ptr<const Recording> recording = recording_for(types);
  std::vector<Tensor> inputs;
  for (const std::vector<double>& range : recording->ranges) {
    Tensor& input = inputs.emplace_back(types.at(inputs.size()));
    if (const auto found = recording->distinct.find(std::ssize(inputs) - 1); found != recording->distinct.end()) {
      fill_distinct(input, found->second, static_cast<Index>(range.at(1)) + 1, random);
      continue;
    }
    for (Index i = 0; !range.empty() && i < input.size(); ++i) {
      const bool is_special = range.size() > 2 && random.chance(0.125);
      input.set(i, is_special ? range[2 + random.below(std::ssize(range) - 2)]
                              : drawn_between(input.dtype(), range[0], range[1], random));
    }
  }
  for (const Tensor& each : examples_->parameters) inputs.push_back(in_dtype(each, chosen(each.dtype())));
  return inputs;
}

Case TracedFunction::case_for(std::vector<Tensor> inputs) {
  Case test = recording_for(types_of(inputs))->outline;
  test.inputs = std::move(inputs);
  return test;
}

void TracedFunction::follow_values(Case& test) {
  if (!recording_for(types_of(test.inputs))->follows_values) return;
  const std::scoped_lock lock(asking_);
  tensors_.clear();
  const Json inputs = mapped(test.inputs, [&](const Tensor& input) { return tensors_.write(input); });
  Case outline = read_outline(member(ask(json_text(inputs) + "\n"), "case"));
  if (outline.program.entry().output_types() != test.program.entry().output_types()) {
    test.cotangent.clear();
    test.cotangent_layouts.clear();
  }
  test.program = std::move(outline.program);
  test.output_names = std::move(outline.output_names);
}

}  // namespace assay
