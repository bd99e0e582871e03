#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace assay {

// How an input lies in memory when the subject gets it. Its elements are the same in each (docs/cases.md).
enum class MemoryLayout : std::uint8_t { compact, transposed, strided, offset, reversed };

constexpr std::array all_layouts{MemoryLayout::compact, MemoryLayout::transposed, MemoryLayout::strided,
                                 MemoryLayout::offset, MemoryLayout::reversed};

std::string_view name_of(MemoryLayout layout);
MemoryLayout parse_layout(std::string_view name);

}  // namespace assay
