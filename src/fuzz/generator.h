#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "fuzz/form.h"
#include "fuzz/values.h"
#include "judge/options.h"

namespace assay {

// What a hunt draws its cases from.
struct Target {
  // The ops that take turns to get single-op cases. Empty for a kernel.
  std::vector<const Op*> ops;
  // One form in this many is a composed program. Zero for none.
  int composed_period = 0;
  // The form that a user's kernel must compute, with `accepted` set. Absent for a library.
  std::optional<Form> kernel;
  std::vector<Dtype> dtypes;
  std::vector<Check> checks;
  // The layouts of inputs and cotangents. Only a cotangent is ever `expanded`.
  std::vector<MemoryLayout> layouts{MemoryLayout::compact};
  bool are_checks_named = false;
  // The factor on a kernel's ordinary values.
  double gain = 1;
};

struct Drawn {
  Form form;
  Case test;
  Filling filling = Filling::ordinary;
};

// The work limits of a hunt: high enough to decide each drawn case, and low enough to try many.
JudgingOptions hunting_options(std::uint64_t seed);

// The cases of the form with that number. Most share a program, so that a compiling library compiles once.
// `pool` has the ops that a composed program may use. Throws an InputError if the target admits no case.
std::vector<Drawn> draw_cases(const Target& target, const std::vector<const Op*>& pool, std::uint64_t seed,
                              Index number);

// Whether the op has a case in one of the dtypes.
bool takes_any(const Op& op, const std::vector<Dtype>& dtypes);
// Whether the case is kept free of NaN. Attention kernels, PyTorch's own among them, take a row of NaN for a masked
// one, so they get a NaN only where their author's bounds name it.
bool is_spared_nan(const Form& form, const Case& test);
// Whether an output is floating, and so is an input that is not fixed.
bool is_differentiable(const Case& test);

}  // namespace assay
