#include "program/case.h"

#include <algorithm>

#include "base/hash.h"
#include "base/json.h"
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

}  // namespace

std::vector<TensorType> types_of(const std::vector<Tensor>& tensors) {
  std::vector<TensorType> types(tensors.size());
  std::ranges::transform(tensors, types.begin(), &Tensor::type);
  return types;
}

void draw_probes(Case& test, std::uint64_t seed) {
  const Function& entry = test.program.entry();
  std::vector<std::size_t> hermitian;
  for (std::size_t i = 0; i < test.input_names.size(); ++i) {
    const bool given = i < test.direction.size() && test.direction[i];
    if (!given && is_hermitian_input(test.program, i)) hermitian.push_back(i);
  }
  draw_missing(test.direction, entry.parameter_types(), test.input_names, derive_seed(seed, "direction"));
  for (const std::size_t i : hermitian) make_hermitian(*test.direction[i]);
  draw_missing(test.cotangent, entry.output_types(), test.output_names, derive_seed(seed, "cotangent"));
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

std::string content_hash(const Tensor& tensor) {
  return content_hash(std::string_view(reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size()));
}

std::string content_hash(const Case& test) {
  std::string parts = json_text(wire_json(test.program));
  for (std::size_t i = 0; i < test.inputs.size(); ++i) {
    parts += content_hash(test.inputs[i]);
    if (test.layout(i) != MemoryLayout::compact) parts += name_of(test.layout(i));
  }
  for (const auto* probes : {&test.direction, &test.cotangent}) {
    for (const auto& probe : *probes) parts += probe ? content_hash(*probe) : "none";
  }
  return content_hash(parts);
}

}  // namespace assay
