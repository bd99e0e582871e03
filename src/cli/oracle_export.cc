#include <fmt/format.h>
#include <tbb/parallel_for_each.h>

#include "base/error.h"
#include "base/progress.h"
#include "cli/records.h"
#include "oracle/copy.h"
#include "oracle/export.h"

namespace assay {
namespace {

struct OracleExportArguments {
  RecordArguments records;
  std::string folder;
};

Exit run_oracle_export(const OracleExportArguments& arguments, const CommonOptions& common) {
  const RecordFilter filter = arguments.records.filter();
  const Database database(arguments.records.location);
  DatabaseCopy copy(arguments.folder);
  int written = 0;
  int refused = 0;
  const int unread = database.read(filter, [&](std::vector<OracleLine>& lines) {
    tbb::parallel_for_each(lines, [](OracleLine& line) {
      if (line.translations.empty() || line.record.has_references()) return;
      try {
        line.text = exported_line(line.record, line.translations[0].test);
      } catch (const InputError& error) {
        line.error = error.what();
      }
    });
    for (const OracleLine& line : lines) {
      if (line.translations.empty()) continue;
      if (line.error.empty()) {
        copy.append(line.file, line.text);
        ++written;
      } else {
        tell("assay: {}: {}\n", (database.root() / line.place()).string(), line.error);
        ++refused;
      }
    }
  });
  const int broken = unread + refused;
  copy.finish();
  if (common.json) {
    print_json({{"records", written}, {"broken_lines", broken}});
  } else {
    fmt::print("{} records\n", written);
  }
  if (broken > 0) return Exit::bad_input;
  if (written == 0) throw RunError("no record was written");
  return Exit::passed;
}

const Registration oracle_export_command(run_oracle_export, [](OracleExportArguments& arguments) -> Command {
  return {.name = "oracle export",
          .summary = "Write generated oracles in the format of tensor-ad-oracles",
          .example = "assay oracle export oracles upstream-cases",
          .options = arguments.records.options({{"OUT", &arguments.folder, "A new folder"}})};
});

}  // namespace
}  // namespace assay
