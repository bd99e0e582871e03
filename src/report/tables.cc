#include "report/tables.h"

#include <algorithm>

#include "report/escape.h"
#include "subject/environment.h"

namespace assay {
namespace {

std::string one_line(std::string_view text) {
  std::string line = fit_for_record(text);
  std::ranges::replace(line, '\n', ' ');
  return line;
}

std::size_t characters_in(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

}  // namespace

std::string text_table(const Table& table) {
  std::vector<std::size_t> widths(table[0].size());
  for (const Row& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], characters_in(one_line(row[i])));
  }
  std::string text;
  for (const Row& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = one_line(row[i]);
      text += cell + (i + 1 < row.size() ? std::string(widths[i] - characters_in(cell) + 2, ' ') : "\n");
    }
  }
  return text;
}

std::string markdown_table(const Table& table) {
  std::string text;
  for (const Row& row : table) {
    for (const std::string& cell : row) text += fmt::format("| {} ", markdown_text(cell));
    text += "|\n";
    if (&row == table.data()) text += fmt::format("|{}|\n", fmt::join(Row(row.size(), "---"), "|"));
  }
  return text;
}

}  // namespace assay
