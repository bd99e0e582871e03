#include "subject/device.h"

#include <algorithm>
#include <array>

#include "base/error.h"

namespace assay {
namespace {

constexpr std::array<std::string_view, 3> device_names{"cpu", "cuda", "cuda-tf32"};

}  // namespace

std::string_view name_of(Device device) { return device_names.at(static_cast<int>(device)); }

Device parse_device(std::string_view name) {
  const auto* found = std::ranges::find(device_names, name);
  if (found == device_names.end()) throw unknown_name("device", name, {device_names.begin(), device_names.end()});
  return static_cast<Device>(found - device_names.begin());
}

std::string suffix_of(Device device) { return device == Device::cpu ? "" : fmt::format("+{}", name_of(device)); }

std::string on_device(std::string spec, Device device) {
  const std::size_t end = std::min(spec.find_first_of("+@:"), spec.size());
  if (spec[end] != '+') spec.insert(end, suffix_of(device));
  return spec;
}

}  // namespace assay
