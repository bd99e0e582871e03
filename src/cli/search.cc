#include "cli/search.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/json.h"
#include "report/run_report.h"
#include "workflow/keep.h"

namespace assay {

Option waivers_option(std::string& file) {
  return {"--waivers", &file, "Known findings that are not to fail; by default waivers.toml in the record"};
}

Waivers read_waivers(const std::string& file, const CommonOptions& common) {
  return file.empty() ? Waivers::of_record(common.record) : Waivers(file);
}

Exit conclude_search(Run& run, std::vector<Finding> findings, const Waivers& waivers, const CommonOptions& common) {
  for (Finding& finding : findings) {
    finding.waiver = waivers.reason_for(finding);
    run.add_finding(finding);
  }
  for (const RunSubject& subject : run.data().subjects) run.coverage().require(subject.label);
  const std::filesystem::path folder = keep(run, common.record);
  const std::string text = search_text(run.read_back(), folder) + coverage_text(run.coverage());
  if (common.json) {
    std::vector<StoredFinding> listed = run.data().findings;
    for (StoredFinding& finding : listed) {
      for (std::string* file : {&finding.case_file, &finding.reproducer_file}) {
        if (!file->empty()) *file = std::filesystem::absolute(folder / *file);
      }
    }
    Json output = stored_json(*run.data().search);
    output.update({{"counts", digest_of(run.data()).total().json()},
                   {"findings", stored_json(listed)},
                   {"run", folder.string()},
                   {"text", text},
                   {"coverage", run.coverage().json()}});
    print_json(output);
  } else {
    fmt::print("{}", text);
  }
  const bool has_failed = std::ranges::any_of(findings, &std::string::empty, &Finding::waiver);
  return exit_status(has_failed, run.coverage());
}

}  // namespace assay
