#include "program/case.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/hash.h"
#include "base/json.h"
#include "base/lists.h"
#include "program/input_domains.h"
#include "program/program_json.h"
#include "tensor/random.h"

namespace assay {
namespace {

void draw_missing(std::vector<std::optional<Tensor>>& probes, const std::vector<TensorType>& types,
                  const std::vector<std::string>& names, std::uint64_t seed) {
  probes.resize(types.size());
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (probes[i] || !is_floating(types[i].dtype)) continue;
    Random random(seed, names[i]);
    probes[i] = balanced_tensor(types[i], random);
  }
}

void make_hermitian(Tensor& tensor) {
  for (Index i = 0; i < tensor.size(); ++i) {
    const Index mirror = mirrored(i, tensor.shape().back());
    if (mirror <= i) tensor.set(i, mirror == i ? tensor.at(i).real() : std::conj(tensor.at(mirror)));
  }
}

// Writes a Python number as a constant of rank 0, so that a workload keeps its hash if one replaces the other.
std::string program_text(Program program) {
  for (Function& function : program.functions) {
    for (Node& node : function.nodes) node.is_number = false;
  }
  return json_text(wire_json(program));
}

// The tensor with its first slice along these axes in place of all the others.
Tensor repeated_along(const Tensor& tensor, const Axes& axes) {
  Indices strides = row_major_strides(tensor.shape());
  for (const Index axis : axes) strides.at(axis) = 0;
  const Indices offsets = strided_offsets(tensor.shape(), strides);
  Tensor repeated(tensor.type());
  for (Index i = 0; i < repeated.size(); ++i) repeated.set(i, tensor.at(offsets[i]));
  return repeated;
}

// Makes a cotangent repeat along some axes, and often along all.
void expand(Tensor& cotangent, std::uint64_t seed) {
  Axes axes = counting(cotangent.type().rank());
  std::erase_if(axes, [&](Index axis) { return cotangent.shape()[axis] < 2; });
  // A sum over every axis is the commonest loss. But it makes a softmax's gradient vanish, so one axis is often left
  // out.
  if (Random random(seed, "expanded"); axes.size() > 1 && random.chance(2.0 / 3))
    axes.erase(axes.begin() + random.below(std::ssize(axes)));
  cotangent = repeated_along(cotangent, axes);
}

}  // namespace

MemoryLayout Case::cotangent_layout(std::size_t output) const {
  if (output >= std::min(cotangent_layouts.size(), cotangent.size()) || !cotangent[output])
    return MemoryLayout::compact;
  const bool is_void = cotangent_layouts[output] == MemoryLayout::expanded && repeated_axes(*cotangent[output]).empty();
  return is_void ? MemoryLayout::compact : cotangent_layouts[output];
}

Axes repeated_axes(const Tensor& tensor) {
  const Indices strides = row_major_strides(tensor.shape());
  const std::span<const std::byte> bytes = tensor.bytes();
  Axes axes = counting(tensor.type().rank());
  std::erase_if(axes, [&](Index axis) {
    const std::size_t slice = strides[axis] * byte_size(tensor.dtype());
    const std::size_t run = slice * tensor.shape()[axis];
    for (std::size_t start = 0; start < bytes.size(); start += run) {
      if (!std::ranges::equal(bytes.subspan(start, run - slice), bytes.subspan(start + slice, run - slice)))
        return true;
    }
    return tensor.shape()[axis] < 2 || bytes.empty();
  });
  return axes;
}

std::vector<TensorType> types_of(const std::vector<Tensor>& tensors) { return mapped(tensors, &Tensor::type); }

void draw_probes(Case& test, std::uint64_t seed) {
  const Function& entry = test.program.entry();
  std::vector<std::size_t> hermitian;
  for (std::size_t i = 0; i < test.input_names.size(); ++i) {
    const bool given = i < test.direction.size() && test.direction[i];
    if (!given && is_hermitian_input(test.program, i)) hermitian.push_back(i);
  }
  draw_missing(test.direction, entry.parameter_types(), test.input_names, derive_seed(seed, "direction"));
  for (const std::size_t i : hermitian) make_hermitian(*test.direction[i]);
  for (const Index i : test.fixed_inputs) test.direction[i].reset();
  std::vector<std::size_t> expanded;
  for (std::size_t i = 0; i < std::min(test.cotangent_layouts.size(), entry.outputs.size()); ++i) {
    const bool given = i < test.cotangent.size() && test.cotangent[i];
    if (!given && test.cotangent_layouts[i] == MemoryLayout::expanded) expanded.push_back(i);
  }
  draw_missing(test.cotangent, entry.output_types(), test.output_names, derive_seed(seed, "cotangent"));
  for (const std::size_t i : expanded) {
    if (test.cotangent[i]) expand(*test.cotangent[i], seed);
  }
}

std::vector<Slot> slots_of(const Case& test, Check check) {
  const bool by_input = is_gradient(check);
  const auto types = by_input ? test.program.entry().parameter_types() : test.program.entry().output_types();
  const auto& names = by_input ? test.input_names : test.output_names;
  const auto& probes = by_input ? test.direction : test.cotangent;
  std::vector<Slot> slots;
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (check == Check::value || (i < probes.size() && probes[i])) slots.push_back({i, names[i], types[i]});
  }
  return slots;
}

Indices starts_of(const std::vector<Slot>& slots) {
  Indices starts{0};
  for (const Slot& slot : slots) starts.push_back(starts.back() + element_count(slot.type.shape));
  return starts;
}

std::size_t slot_holding(const Indices& starts, Index element) {
  return std::ranges::upper_bound(starts, element) - starts.begin() - 1;
}

std::string content_hash(const Tensor& tensor) {
  return content_hash(std::string_view(reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size()));
}

std::string content_hash(const Case& test) {
  std::string parts = program_text(test.program);
  for (std::size_t i = 0; i < test.inputs.size(); ++i) {
    parts += content_hash(test.inputs[i]);
    if (test.layout(i) != MemoryLayout::compact) parts += name_of(test.layout(i));
  }
  for (const auto* probes : {&test.direction, &test.cotangent}) {
    for (const auto& probe : *probes) parts += probe ? content_hash(*probe) : "none";
  }
  for (std::size_t i = 0; i < test.cotangent.size(); ++i) {
    if (const MemoryLayout layout = test.cotangent_layout(i); layout != MemoryLayout::compact)
      parts += fmt::format("{} {}", i, name_of(layout));
  }
  if (test.kernel_node) parts += fmt::format("kernel {}", *test.kernel_node);
  parts += test.kernel_call;
  for (const Case& each : test.earlier) parts += content_hash(each);
  return content_hash(parts);
}

}  // namespace assay
