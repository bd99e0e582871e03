#pragma once

#include <stdexcept>
#include <string_view>
#include <vector>

#include "subject/launch.h"
#include "subject/tensor_file.h"
#include "subject/worker.h"

// Readers of what a worker sends. Each throws an InputError for a line that breaks the protocol.
namespace assay {

// The fault is in the user's file, and not in the worker.
struct UnloadableKernel : std::runtime_error {
  using std::runtime_error::runtime_error;
};

Identity read_greeting(const Json& greeting, const Entry& entry, const Launch& launch);

struct Reply {
  Answer answer;
  // Whether it is `unsupported` because a user's kernel has no such derivative.
  bool lacks_derivative = false;
};

// The reply to `run`. That of a user's kernel also holds the inputs after the call, and further calls' outputs.
std::vector<Reply> read_answers(const Json& reply, const Case& test, const std::vector<Query>& queries,
                                const TensorFile& tensors, bool is_kernel);

// With the status and the reason alone.
Timing read_timing(const Json& reply);

double read_seconds(const Json& reply, std::string_view key);

Script read_script(const Json& reply);

}  // namespace assay
