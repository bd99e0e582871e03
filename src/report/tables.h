#pragma once

#include <string>
#include <vector>

#include "report/markdown.h"

namespace assay {

// Cells of plain text. The first row holds the headings.
using Table = std::vector<Row>;

std::string text_table(const Table& table);
std::string markdown_table(const Table& table);

}  // namespace assay
