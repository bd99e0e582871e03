#include "workflow/bisect.h"

#include <fmt/ranges.h>

#include "base/json.h"
#include "cli/grading.h"
#include "workflow/finder.h"
#include "workflow/keep.h"

namespace assay {
namespace {

struct BisectArguments {
  std::string id;
  SubjectChoice choice;
  BisectOptions options;
};

Exit run_bisect(BisectArguments& arguments, const CommonOptions& common) {
  const History history(common.record);
  const std::vector<Fault> faults = faults_of(history);
  const Named named = find_named(history, faults, arguments.id);
  const TrackedFinding& finding = named.lead();
  arguments.options.seed = common.seed;
  Run run = begin_run(common);
  const auto [is_fix, suspects, before] =
      bisect(history, finding, finder_of(history, finding, arguments.choice).subject, arguments.options, run);
  const std::filesystem::path folder = keep(run, common.record);
  const std::vector<BisectionStep>& steps = run.data().bisection;
  std::vector<std::string> skipped;
  for (const BisectionStep& step : steps) {
    if (!step.is_bad) skipped.push_back(step.version);
  }
  const bool is_found = suspects.size() == 1;
  if (common.json) {
    print_json({{"id", finding.id()},
                {"first_bad", !is_found ? Json() : Json(is_fix ? before : suspects[0])},
                {"fixed_in", is_found && is_fix ? Json(suspects[0]) : Json()},
                {"suspects", suspects},
                {"skipped", skipped},
                {"steps", stored_json(steps)},
                {"run", folder.string()}});
  } else if (is_found) {
    fmt::print("{} {}. {}, before it, is {}.\n", suspects[0], is_fix ? "fixed it" : "is the first bad version", before,
               is_fix ? "bad" : "good");
    if (!skipped.empty()) fmt::print("These could not be tried, and were skipped: {}\n", fmt::join(skipped, ", "));
  }
  if (is_found) return Exit::passed;
  if (suspects.empty()) {
    return fall_short(fmt::format("{} is not shown to be {}: {}", steps.back().version,
                                  steps.size() == 1 ? "bad" : "good", last_lines(steps.back().evidence, 1)));
  }
  return fall_short(
      fmt::format("some versions could not be tried, so the change may be in any of {}", fmt::join(suspects, ", ")));
}

const Registration bisect_command(run_bisect, [](BisectArguments& arguments) -> Command {
  return {
      .name = "bisect",
      .summary = "Find the release or the commit that brought or fixed a wrong result or a gap",
      .example = "assay bisect 3f2a --good 2.10.0 --bad 2.14.1\n  assay bisect 3f2a --good v1.0 --bad HEAD",
      .options = {{"ID", &arguments.id, "The fault or the finding. The start of its id is enough"},
                  {"--good", &arguments.options.good, "A release or a commit without it, older or newer", true},
                  {"--bad", &arguments.options.bad, "One with it", true},
                  {"--on", &arguments.choice.label, "The subject; by default the one that it was found on"},
                  kernel_option(arguments.choice.kernel),
                  {"--versions", &arguments.options.versions, "The releases in between; by default those on PyPI"}}};
});

}  // namespace
}  // namespace assay
