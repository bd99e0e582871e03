#pragma once

#include <fmt/ranges.h>

#include <string>
#include <string_view>
#include <vector>

namespace assay {

using Row = std::vector<std::string>;

// The cells are Markdown already.
inline std::string table(const Row& header, const std::vector<Row>& rows) {
  std::string text = fmt::format("| {} |\n|{}|\n", fmt::join(header, " | "), fmt::join(Row(header.size(), "---"), "|"));
  for (const Row& row : rows) text += fmt::format("| {} |\n", fmt::join(row, " | "));
  return text;
}

inline std::string section(std::string_view title, std::string_view body) {
  return fmt::format("\n## {}\n\n{}", title, body);
}

}  // namespace assay
