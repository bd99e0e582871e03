#include "workflow/keep.h"

#include <fmt/format.h>

#include "base/progress.h"
#include "report/run_report.h"

namespace assay {

std::filesystem::path keep(Run& run, const std::filesystem::path& record) {
  std::filesystem::path folder = run.save(record, run_markdown);
  if (std::filesystem::exists(folder / "report.md"))
    tell("assay: the report is in {}\n", (folder / "report.md").string());
  return folder;
}

}  // namespace assay
