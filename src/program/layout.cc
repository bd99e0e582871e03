#include "program/layout.h"

#include <algorithm>

#include "base/error.h"

namespace assay {
namespace {

constexpr std::array<std::string_view, 6> names{"compact", "transposed", "strided", "offset", "reversed", "expanded"};

}  // namespace

std::string_view name_of(MemoryLayout layout) { return names.at(static_cast<std::size_t>(layout)); }

MemoryLayout parse_layout(std::string_view name) {
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) throw unknown_name("layout", name, {names.begin(), names.end()});
  return static_cast<MemoryLayout>(found - names.begin());
}

}  // namespace assay
