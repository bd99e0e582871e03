#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "program/check.h"
#include "tensor/tensor.h"

namespace assay {

struct Query {
  Check check = Check::value;
  std::string nesting;
};

// What a subject gave for one query. It holds no judgement.
struct Answer {
  // `crashed` is the protocol's `error`, a signal, a time-out or a reply that breaks the protocol.
  enum Status : std::uint8_t { ok, unsupported, refused, crashed };

  Status status = ok;
  std::string reason;
  // In the order of `slots_of`, with the types that the library returned.
  std::vector<Tensor> tensors;

  // What a worker saw of a user's kernel, besides its results.
  struct Watch {
    std::vector<Tensor> inputs_after;
    // From a second call on the same inputs.
    std::vector<Tensor> again;
  };
  std::optional<Watch> watch;
};

}  // namespace assay
