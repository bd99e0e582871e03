#include "workflow/export.h"

#include <fmt/ranges.h>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/lists.h"
#include "cli/grading.h"

namespace assay {
namespace {

struct ExportArguments {
  std::string id;
  std::string folder;
  std::string checkout;
  std::vector<std::string> subjects;
};

Exit run_export(const ExportArguments& arguments, const CommonOptions& common) {
  const History history(common.record);
  const std::vector<Fault> faults = faults_of(history);
  const Named named = find_named(history, faults, arguments.id);
  const std::string id = named.finding != nullptr ? named.finding->id() : named.fault->id;
  const std::filesystem::path folder = arguments.folder.empty() ? "assay-" + id : arguments.folder;
  if (std::filesystem::exists(folder))
    throw InputError("{} is there already; --output names a new folder", folder.string());
  Export result = export_finding(history, named, find_subjects(arguments.subjects), arguments.checkout);
  std::string misfits;
  for (const std::string& each : result.misfits) misfits += each + "\n";
  if (!misfits.empty()) result.files["does-not-fit.txt"] = misfits;
  publish_folder(std::filesystem::absolute(folder / "").parent_path(), result.files);
  const auto files = mapped(result.files, [&](const auto& file) { return (folder / file.first).string(); });
  if (common.json) {
    print_json({{"id", id}, {"folder", folder.string()}, {"files", files}, {"does_not_fit", result.misfits}});
  } else {
    fmt::print("{}\n\n{}Nothing was sent anywhere.\n", fmt::join(files, "\n"), misfits);
  }
  return Exit::passed;
}

const Registration export_command(run_export, [](ExportArguments& arguments) -> Command {
  return {.name = "export",
          .summary = "Write a fault or a finding as an issue, a stand-alone program, and files in upstream's formats",
          .example = "assay export 3f2a --output for-upstream",
          .options = {{"ID", &arguments.id, "The fault or the finding. The start of its id is enough"},
                      {"--output", &arguments.folder, "A new folder; by default assay-ID"},
                      {"--upstream", &arguments.checkout,
                       "A checkout of tenferro-benchmark for a gap, or of tensor-ad-oracles, to write a patch for"},
                      {"--on", &arguments.subjects, "The subjects to write programs for"}}};
});

}  // namespace
}  // namespace assay
