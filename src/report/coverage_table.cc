#include "report/coverage_table.h"

#include "base/json.h"

namespace assay {

Table coverage_table(const Json& coverage) {
  Table table{{"Subject", "Check", "Decided", "Most elements", "Not decided"}};
  for (const Json& row : coverage) {
    std::string others;
    for (const char* grade : {"undecided", "unsupported", "vacuous"}) {
      if (row[grade] == 0) continue;
      // The cause is that of the first kind.
      others += others.empty() ? fmt::format("{} {} ({})", as_integer(row[grade]), grade, as_text(row["cause"]))
                               : fmt::format(", {} {}", as_integer(row[grade]), grade);
    }
    if (others.empty()) others = row["cause"].is_null() ? "none" : as_text(row["cause"]);
    table.push_back({row["subject"], row["check"], json_text(row["decided"]), json_text(row["largest"]), others});
  }
  return table;
}

}  // namespace assay
