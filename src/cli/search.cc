#include "cli/search.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/digest.h"
#include "report/findings.h"
#include "workflow/keep.h"

namespace assay {

Option waivers_option(std::string& file) {
  return {"--waivers", &file, "Known findings that are not to fail; by default waivers.toml in the record"};
}

Waivers read_waivers(const std::string& file, const CommonOptions& common) {
  const std::filesystem::path usual = common.record / "waivers.toml";
  if (!file.empty()) return Waivers(file);
  return std::filesystem::exists(usual) ? Waivers(usual) : Waivers();
}

Exit conclude_search(Run& run, std::vector<Finding> findings, const Waivers& waivers, const CommonOptions& common) {
  for (Finding& finding : findings) {
    finding.waiver = waivers.reason_for(finding);
    run.add_finding(finding);
  }
  for (const Json& subject : run.json()["subjects"]) run.coverage().require(as_text(subject["label"]));
  const std::filesystem::path folder = keep(run, common.record);
  const Digest digest = digest_of(run.json());
  if (common.json) {
    Json output = run.json()["search"];
    output.update({{"counts", digest.total().json()}, {"findings", run.json()["findings"]}, {"run", folder.string()}});
    output["coverage"] = run.coverage().json();
    for (Json& finding : output["findings"]) {
      for (const char* key : {"case", "reproducer"}) {
        if (!finding[key].is_null()) finding[key] = std::filesystem::absolute(folder / as_text(finding[key])).string();
      }
    }
    print_json(output);
  } else {
    fmt::print("{}", search_text(run.json(), folder));
    print_coverage(run.coverage());
  }
  const bool has_failed = std::ranges::any_of(findings, &std::string::empty, &Finding::waiver);
  return exit_status(has_failed, run.coverage());
}

}  // namespace assay
