#include "workflow/keep.h"

#include <fmt/format.h>

#include "record/anonymous.h"
#include "report/run_report.h"

namespace assay {

std::filesystem::path keep(Run& run, const std::filesystem::path& record) {
  if (!run.coverage().empty()) run.add_part("coverage", run.coverage().json());
  std::filesystem::path folder = run.save(record, run_markdown(parse_json(anonymous(json_text(run.json())))));
  fmt::print(stderr, "assay: the report is in {}\n", (folder / "report.md").string());
  return folder;
}

}  // namespace assay
