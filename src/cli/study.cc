#include "fuzz/study.h"

#include <fmt/format.h>

#include <memory>

#include "base/error.h"
#include "cli/grading.h"
#include "report/study.h"
#include "workflow/keep.h"

namespace assay {
namespace {

Exit run_command(StudyOptions& options, const CommonOptions& common) {
  if (options.runs < 1 || options.own_runs < 1) throw InputError("--runs and --own-runs must be at least 1");
  options.seed = common.seed;
  prepare_record(common.record);
  Run run(common.arguments, common.seed);
  const Json series = run_study(options, run);
  run.add_part("study", series);
  run.add_file(heat_map_file, study_heat_map(series));
  const std::filesystem::path folder = keep(run, common.record);
  if (common.json) {
    Json summary = study_summary(series);
    summary.update({{"series", series}, {"run", folder.string()}, {"coverage", run.coverage().json()}});
    print_json(summary);
  } else {
    fmt::print("{}", study_markdown(series));
    print_coverage(run.coverage());
  }
  return Exit::passed;
}

Command study_command() {
  auto options = std::make_shared<StudyOptions>();
  return {.name = "study",
          .summary = "Compare strategies for test inputs on correct kernels and seeded bugs",
          .example = "assay study --runs 10 --own-runs 100",
          .options = {{"--runs", &options->runs, "Runs of eight cases for each kernel and published strategy"},
                      {"--own-runs", &options->own_runs, "The same for assay's own strategy"},
                      {"--kernels", &options->kernels, "Those of studies/kernels.toml to run; by default all"}},
          .run = [options](const CommonOptions& common) { return run_command(*options, common); }};
}

const Registration registration(study_command);

}  // namespace
}  // namespace assay
