#include "workflow/oracle_patch.h"

#include "base/files.h"
#include "base/progress.h"
#include "cli/records.h"
#include "oracle/export.h"

namespace assay {
namespace {

struct OraclePatchArguments {
  RecordArguments records;
  std::string checkout;
  std::string file = "upstream.patch";
};

Exit run_oracle_patch(const OraclePatchArguments& arguments, const CommonOptions& common) {
  if (std::filesystem::exists(arguments.file))
    throw InputError("{} is there already; --output names a new file", arguments.file);
  const Database database(arguments.records.location);
  OraclePatch patch(arguments.checkout);
  int written = 0;
  Json left_out = Json::array();
  const int broken = database.read(arguments.records.filter(), [&](const std::vector<OracleLine>& lines) {
    for (const OracleLine& line : lines) {
      if (line.translations.empty()) continue;
      try {
        patch.add(line.record.has_references() ? line.text : exported_line(line.record, line.translations[0].test));
        ++written;
      } catch (const InputError& error) {
        left_out.push_back({{"id", line.record.id}, {"reason", error.what()}});
        tell("assay: {} is left out: {}\n", line.place(), error.what());
      }
    }
  });
  if (written == 0) throw RunError("no record was written");
  const std::vector<std::string> families = patch.families();
  write_output(arguments.file, std::move(patch).diff());
  if (common.json) {
    print_json({{"patch", arguments.file},
                {"records", written},
                {"families", families},
                {"left_out", left_out},
                {"broken_lines", broken}});
  } else {
    fmt::print("{} has {} records in {} families; {} are left out. Nothing was sent anywhere.\n", arguments.file,
               written, families.size(), left_out.size());
  }
  return broken > 0 ? Exit::bad_input : Exit::passed;
}

const Registration oracle_patch_command(run_oracle_patch, [](OraclePatchArguments& arguments) -> Command {
  return {.name = "oracle patch",
          .summary = "Write generated oracles as a patch to a checkout of tensor-ad-oracles",
          .example = "assay oracle patch oracles ../tensor-ad-oracles --op det,svd",
          .options = arguments.records.options(
              {{"CHECKOUT", &arguments.checkout, "It is only read"}, {"--output", &arguments.file, "A new file"}})};
});

}  // namespace
}  // namespace assay
