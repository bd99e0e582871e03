#pragma once

#include <optional>
#include <string>

#include "fuzz/form.h"

namespace assay {

// What a user says of a kernel, as text.
struct KernelClaim {
  // An op, or FILE.py:FUNCTION.
  std::string like;
  // A JSON object. Empty for the op's defaults.
  std::string attrs;
  // A ShapeSpec. Empty for the usual shapes.
  std::string shapes;
  // A ValueSpec. Empty for any values.
  std::string values;
  // FILE.py:FUNCTION, which returns example arguments.
  std::string inputs;
  // As in `Form`.
  std::vector<std::string> fixed;
  std::vector<std::string> overwritten;
  bool has_derivatives = true;
};

// `operands` is the number that the kernel's signature asks for, and `host` the subject whose arrays it takes. Throws
// an InputError that names the option at fault.
Form kernel_form(const KernelClaim& claim, std::optional<int> operands, const std::optional<Subject>& host = {});

}  // namespace assay
