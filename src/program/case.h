#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "program/check.h"
#include "program/layout.h"
#include "program/program.h"

namespace assay {

// A program with its inputs: a test case, an oracle or a benchmark.
struct Case {
  std::string name;
  Program program;
  std::vector<std::string> input_names;
  std::vector<std::string> output_names;
  std::vector<Tensor> inputs;
  std::vector<Check> checks{Check::value, Check::jvp, Check::vjp, Check::hvp};
  // The positions of the inputs that get no direction, and so no gradient.
  Indices fixed_inputs;
  // One per input, or none yet. Absent for an input that is held fixed.
  std::vector<std::optional<Tensor>> direction;
  // One per output, or none yet. Absent for an output that is not differentiated.
  std::vector<std::optional<Tensor>> cotangent;
  // The layout of each input. Inputs past the end of the list are compact.
  std::vector<MemoryLayout> layouts;
  // The layout of each output's cotangent, also compact past the end of the list.
  std::vector<MemoryLayout> cotangent_layouts;
  // Whether the user chose the checks. If so, a kernel that lacks one of those derivatives fails.
  bool are_checks_named = false;
  // The position of the entry's node that a user's kernel stands in for. Absent where it stands for the whole program.
  std::optional<std::size_t> kernel_node;
  // The JSON that tells a worker how a user's kernel takes the inputs. Empty if it takes them in order, and only reads
  // them.
  std::string kernel_call;
  // Cases that a fresh process is given first, for a fault that needs what they leave behind.
  std::vector<Case> earlier;

  [[nodiscard]] MemoryLayout layout(std::size_t input) const {
    return input < layouts.size() ? layouts[input] : MemoryLayout::compact;
  }
  // Compact too for an `expanded` cotangent that no longer repeats along any axis, as after shrinking.
  [[nodiscard]] MemoryLayout cotangent_layout(std::size_t output) const;
};

// The axes of two or more entries along which the elements repeat, bit for bit. An expanded view gives them stride 0.
Axes repeated_axes(const Tensor& tensor);

std::vector<TensorType> types_of(const std::vector<Tensor>& tensors);

// Gives each floating input that is not fixed a direction and each floating output a cotangent, where it has none.
void draw_probes(Case& test, std::uint64_t seed);

// One of the tensors that answer a check.
struct Slot {
  // Among the inputs for a gradient, and among the outputs otherwise.
  std::size_t position;
  std::string name;
  TensorType type;
};

// The tensors that answer the check, in the order in which workers and the reference give them.
std::vector<Slot> slots_of(const Case& test, Check check);

// Where each slot's elements start when all are laid end to end, and where the last one's end.
Indices starts_of(const std::vector<Slot>& slots);
// The position of the slot that holds an element, given those starts.
std::size_t slot_holding(const Indices& starts, Index element);

// Identifies the program, its inputs and its probes, whatever they are called, and whether or not constants are
// numbers.
std::string content_hash(const Case& test);
// A hash of the elements' bytes alone, without the dtype or the shape.
std::string content_hash(const Tensor& tensor);

}  // namespace assay
