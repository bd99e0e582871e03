#include <fmt/format.h>

#include <memory>

#include "base/json.h"
#include "cli/finding_filter.h"
#include "workflow/dashboard.h"

namespace assay {
namespace {

Exit run_report(const std::filesystem::path& folder, const CommonOptions& common) {
  const History history(common.record);
  const int pages = write_dashboard(history, folder);
  const std::string index = folder / "index.html";
  common.json ? print_json({{"index", index}, {"pages", pages}, {"problems", history.problems}})
              : fmt::print("{}\n", index);
  return unless_damaged(history, Exit::passed);
}

Command report_command() {
  auto folder = std::make_shared<std::string>("assay-report");
  return {.name = "report",
          .summary = "Write the record as a static site that opens offline",
          .example = "assay report --record record --output site",
          .options = {{"--output", folder.get(), "The site's folder"}},
          .run = [folder](const CommonOptions& common) { return run_report(*folder, common); }};
}

const Registration registration(report_command);

}  // namespace
}  // namespace assay
