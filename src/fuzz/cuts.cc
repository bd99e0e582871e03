#include "fuzz/cuts.h"

#include <map>
#include <set>

#include "base/lists.h"
#include "reference/evaluate.h"

namespace assay {
namespace {

// Up to this size each element is tried alone, which suits a library that compiles for each shape.
constexpr Index most_tried_singly = 20;

void add_cuts(std::vector<Cut>& cuts, Index size, Index axis) {
  for (Index i = 0; i < (size <= most_tried_singly ? size : 1); ++i) cuts.push_back({size, i, 1, axis});
  if (size <= 2) return;
  if (size > 4) cuts.push_back({size, 0, 2, axis});
  // A fault that needs a tail, or a second tile, shows just past a power of two.
  for (Index tile = 2; tile + 1 < size; tile *= 2) cuts.push_back({size, 0, tile + 1, axis});
  for (const Index length : {(size + 1) / 2, size <= 8 ? size - 1 : size - size / 4}) {
    cuts.push_back({size, 0, length, axis});
    cuts.push_back({size, size - length, length, axis});
  }
  if (size > 8 && size <= most_tried_singly) cuts.push_back({size, 0, size - 1, axis});
}

Tensor cut_tensor(const Tensor& tensor, const Cut& cut) {
  Shape shape = tensor.shape();
  const Indices strides = row_major_strides(shape);
  Index start = 0;
  for (Index k = 0; k < std::ssize(shape) && cut.length > 0; ++k) {
    if (shape[k] != cut.size || (cut.axis != 0 && cut.axis != k - std::ssize(shape))) continue;
    shape[k] = cut.length;
    start += cut.start * strides[k];
  }
  const Indices offsets = strided_offsets(shape, strides, start);
  if (cut.length == 0 && shape.size() > 1 && shape[0] == 1) shape.erase(shape.begin());
  Tensor part({tensor.dtype(), shape});
  for (Index i = 0; i < part.size(); ++i) part.set(i, tensor.at(offsets[i]));
  return part;
}

std::vector<std::optional<Tensor>> cut_probes(const std::vector<std::optional<Tensor>>& probes, const Cut& cut,
                                              const std::vector<TensorType>& types) {
  std::vector<std::optional<Tensor>> parts(probes.size());
  for (std::size_t i = 0; i < probes.size(); ++i) {
    if (probes[i]) parts[i] = cut_tensor(*probes[i], cut);
    if (parts[i] && parts[i]->type() != types.at(i)) parts[i].reset();
  }
  return parts;
}

}  // namespace

std::vector<Cut> cuts_of(const Case& test) {
  std::map<Index, std::set<Index>, std::greater<>> axes_by_size;
  std::vector<Cut> cuts;
  for (const Tensor& input : test.inputs) {
    const Shape& shape = input.shape();
    if (cuts.empty() && shape.size() > 1 && shape[0] == 1) cuts.emplace_back();
    for (Index k = 0; k < std::ssize(shape); ++k) {
      if (shape[k] > 1) axes_by_size[shape[k]].insert(k - std::ssize(shape));
    }
  }
  for (const auto& [size, axes] : axes_by_size) add_cuts(cuts, size, 0);
  for (const auto& [size, axes] : axes_by_size) {
    for (const Index axis : axes.size() > 1 ? axes : std::set<Index>()) add_cuts(cuts, size, axis);
  }
  return cuts;
}

Case cut_case(const Form& form, const Case& test, const Cut& cut) {
  std::vector<Tensor> inputs = mapped(test.inputs, [&](const Tensor& input) { return cut_tensor(input, cut); });
  const auto kept = static_cast<Index>(form.parameter_count());
  std::copy(test.inputs.end() - kept, test.inputs.end(), inputs.end() - kept);
  Case part = form.case_for(std::move(inputs));
  validate_indices(part.program, part.inputs);
  part.layouts = test.layouts;
  part.cotangent_layouts = test.cotangent_layouts;
  part.direction = cut_probes(test.direction, cut, types_of(part.inputs));
  part.cotangent = cut_probes(test.cotangent, cut, part.program.entry().output_types());
  return part;
}

Sketch part_of(const Form& form, const std::vector<Tensor>& values, int inputs, int first, int length) {
  Sketch part{{.calls = {form.calls.begin() + first, form.calls.begin() + first + length}}};
  std::vector<Call>& calls = part.form.calls;
  if (length == 1) {
    for (const int position : std::exchange(calls[0].operands, {})) part.inputs.push_back(values[position]);
    return part;
  }
  const int boundary = inputs + first;
  std::map<int, int> renumbered;
  for (const Call& call : calls) {
    for (const int position : call.operands) {
      if (position < boundary && renumbered.emplace(position, part.inputs.size()).second)
        part.inputs.push_back(values[position]);
    }
  }
  for (Call& call : calls) {
    for (int& position : call.operands)
      position =
          position < boundary ? renumbered[position] : position - boundary + static_cast<int>(part.inputs.size());
  }
  return part;
}

}  // namespace assay
