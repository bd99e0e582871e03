#include "workflow/verify.h"

#include <fmt/format.h>
#include <unistd.h>

#include "base/json.h"
#include "base/lists.h"
#include "cli/grading.h"
#include "report/explanations.h"
#include "report/fault_text.h"
#include "report/gap_text.h"
#include "report/run_report.h"
#include "report/verify_screen.h"
#include "workflow/finder.h"

namespace assay {
namespace {

struct VerifyArguments {
  std::string subject;
  std::vector<std::string> rivals;
  bool strict = false;
  VerifyOptions options;
};

// Those with a finding in that run.
std::vector<const Fault*> faults_in(const std::vector<Fault>& faults, const std::filesystem::path& folder) {
  const auto is_of_run = [&](const HistoryEntry& each) { return each.failed && each.run->name == folder.filename(); };
  std::vector<const Fault*> own;
  for (const Fault& fault : faults) {
    if (std::ranges::any_of(fault.findings,
                            [&](const TrackedFinding* each) { return std::ranges::any_of(each->history, is_of_run); }))
      own.push_back(&fault);
  }
  return own;
}

Json summary_json(Run& run, const Digest& digest, const History& history, const Verification& verification) {
  const std::filesystem::path& folder = verification.folder;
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
              {"faults", mapped(verification.faults,
                                [&](const Fault* each) { return fault_json(*each, done_command(history, *each)); })},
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
  const std::filesystem::path folder = verify(subject, rivals, arguments.options, common.record, run);
  const RunData stored = run.read_back();
  const Digest digest = digest_of(run.data());
  const History history(common.record);
  const std::vector<Fault> faults = faults_of(history);
  const Verification verification{&stored, folder, faults_in(faults, folder), arguments.options.quick,
                                  !arguments.options.ops.empty()};
  if (common.json) {
    print_json(summary_json(run, digest, history, verification));
  } else {
    // Whoever names ops wants the evidence too.
    if (verification.is_partial) fmt::print("{}{}", run_text(stored), coverage_text(run.coverage()));
    const bool has_colour = isatty(STDOUT_FILENO) != 0 && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
    fmt::print("\n{}", verify_screen(verification, has_colour));
  }
  const bool has_failed = !digest.failed_workloads().empty() || !digest.failures.empty() ||
                          (arguments.strict && !digest.imprecisions.empty()) ||
                          std::ranges::any_of(stored.findings, &std::string::empty, &Finding::waiver);
  return exit_status(has_failed, run.coverage());
}

const Registration verify_command(run_verify, [](VerifyArguments& arguments) -> Command {
  return {.name = "verify",
          .summary = "Check a library on every op, hunt for its faults, time it against others, and say what is worst",
          .example = "assay verify tenferro --against torch,jax --quick",
          .options = {
              of_subjects({"SUBJECT", &arguments.subject, "The library to verify"}),
              of_subjects({"--against", &arguments.rivals, "The libraries to check beside it, and to time it against"}),
              {"--quick", &arguments.options.quick,
               "One mode; float64 and complex128; values and first derivatives; few workloads"},
              {"--op", &arguments.options.ops, "Check only these ops on ordinary inputs, and time nothing"},
              strict_option(arguments.strict)}};
});

}  // namespace
}  // namespace assay
