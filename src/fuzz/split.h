#pragma once

#include <ranges>
#include <string>
#include <vector>

namespace assay {

inline std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  for (const auto part : std::views::split(text, separator)) parts.emplace_back(part.begin(), part.end());
  return parts;
}

}  // namespace assay
