#include "workflow/verify.h"

#include <fmt/format.h>

#include "base/json.h"
#include "base/lists.h"
#include "cli/grading.h"
#include "report/explanations.h"
#include "report/fault_text.h"
#include "report/gap_text.h"
#include "report/run_report.h"
#include "workflow/finder.h"
#include "workflow/keep.h"

namespace assay {
namespace {

struct VerifyArguments {
  std::string subject;
  std::vector<std::string> rivals;
  bool strict = false;
  VerifyOptions options;
};

// Those with a finding in that run.
Json faults_json(const std::filesystem::path& record, const std::filesystem::path& folder) {
  const History history(record);
  Json list = Json::array();
  for (const Fault& fault : faults_of(history)) {
    const auto is_of_run = [&](const HistoryEntry& each) { return each.failed && each.run->name == folder.filename(); };
    if (std::ranges::any_of(fault.findings,
                            [&](const TrackedFinding* each) { return std::ranges::any_of(each->history, is_of_run); }))
      list.push_back(fault_json(fault, done_command(history, fault)));
  }
  return list;
}

Json summary_json(Run& run, const Digest& digest, const std::filesystem::path& record,
                  const std::filesystem::path& folder) {
  Json results = Json::array();
  for (const CheckedCase& test : run.data().cases) {
    for (const CheckResult& result : test.results)
      results.emplace_back(Json{{"case", test.name}, {"op", test.topic}}).update(result_json(result));
  }
  Json benchmarks = mapped(digest.comparisons, comparison_json);
  Json output{{"results", results},
              {"counts", digest.total().json()},
              {"benchmarks", benchmarks},
              {"causes", causes_json(run.data().explanations)},
              {"faults", faults_json(record, folder)},
              {"run", folder.string()},
              {"report", (folder / "report.md").string()},
              {"coverage", run.coverage().json()}};
  output.update(gaps_json(run.data().measurements));
  return output;
}

Exit run_verify(VerifyArguments& arguments, const CommonOptions& common) {
  const Subject subject = find_subject(arguments.subject);
  const std::vector<Subject> rivals = find_subjects(arguments.rivals);
  arguments.options.seed = common.seed;
  Run run = begin_run(common);
  if (subject.mode != Mode::best) run.coverage().require(subject.label);
  for (const Mode mode : subject.mode == Mode::best ? subject.modes : std::vector<Mode>())
    run.coverage().require(subject.with_mode(mode).label);
  verify(subject, rivals, arguments.options, run);
  const std::filesystem::path folder = keep(run, common.record);
  const Digest digest = digest_of(run.data());
  if (common.json) {
    print_json(summary_json(run, digest, common.record, folder));
  } else {
    fmt::print("{}", run_text(run.read_back()));
    print_coverage(run.coverage());
  }
  const bool has_failed = !digest.failed_workloads().empty() || digest.total().failures(arguments.strict) > 0;
  return exit_status(has_failed, run.coverage());
}

const Registration verify_command(run_verify, [](VerifyArguments& arguments) -> Command {
  return {
      .name = "verify",
      .summary = "Check a library on every op, time it against others, and keep the run with its report",
      .example = "assay verify tenferro --against torch,jax --quick",
      .options = {
          of_subjects({"SUBJECT", &arguments.subject, "The library to verify"}),
          of_subjects({"--against", &arguments.rivals, "The libraries to check beside it, and to time it against"}),
          {"--quick", &arguments.options.quick, "One mode; float64 and complex128; value, JVP and VJP; short timings"},
          {"--op", &arguments.options.ops, "Check only these ops, and time nothing"},
          strict_option(arguments.strict)}};
});

}  // namespace
}  // namespace assay
