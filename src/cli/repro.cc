
#include "base/error.h"
#include "cli/grading.h"
#include "report/finding_text.h"
#include "subject/kernel.h"
#include "workflow/keep.h"
#include "workflow/rerun.h"

namespace assay {
namespace {

struct ReproArguments {
  std::string id;
  std::vector<std::string> subjects;
  std::string kernel;
};

// A kernel that failed on a card goes back there.
std::vector<std::string> kernel_hosts(const TrackedFinding& finding, const ReproArguments& arguments) {
  const Device device = finding.subject().device;
  if (arguments.subjects.empty() && device != Device::cpu) return {default_kernel_host(device)};
  return arguments.subjects;
}

Rerun plan_of(const TrackedFinding& finding, const ReproArguments& arguments) {
  std::vector<Subject> subjects = arguments.kernel.empty()
                                      ? find_subjects(arguments.subjects)
                                      : subjects_or_kernels(kernel_hosts(finding, arguments), arguments.kernel);
  if (subjects.size() > (finding.is_gap() ? 2 : 1)) throw InputError("--on takes a subject, and for a gap a baseline");
  const auto side = [&](std::size_t position, const RunSubject& usual) {
    if (position >= subjects.size()) return subject_for(usual, {});
    return stands_for(subjects[position], usual) ? subject_for(usual, {subjects[position]}) : subjects[position];
  };
  Rerun plan{.finding = &finding, .subject = side(0, finding.subject())};
  if (finding.is_gap()) plan.baseline = side(1, finding.baseline());
  return plan;
}

Exit run_repro(const ReproArguments& arguments, const CommonOptions& common) {
  const History history(common.record);
  const TrackedFinding& finding = history.find(arguments.id);
  std::vector<Rerun> reruns{plan_of(finding, arguments)};
  Run run = begin_run(common);
  rerun(history, reruns, common.seed, run);
  const auto& [unused, subject, baseline, failed, evidence, has_crashed] = reruns[0];
  const std::filesystem::path folder = keep(run, common.record);
  if (common.json) {
    print_json({{"id", finding.id()},
                {"subject", subject.label},
                {"reproduced", failed ? Json(*failed) : Json()},
                {"evidence", evidence},
                {"run", folder.string()},
                {"coverage", run.coverage().json()}});
  } else {
    const char* outcome = !failed ? "Undecided" : *failed ? "It reproduces" : "It is gone";
    fmt::print("{}",
               text_table({{title_of(finding)}, {fmt::format("{} on {}. {}", outcome, subject.label, evidence)}}));
    print_coverage(run.coverage());
  }
  if (!failed)
    return fall_short(
        fmt::format("finding {} could not be decided on {}: {}", finding.id(), subject.label, last_lines(evidence, 1)));
  return *failed ? Exit::failed : Exit::passed;
}

const Registration repro_command(run_repro, [](ReproArguments& arguments) -> Command {
  return {
      .name = "repro",
      .summary = "Run one finding again, and add the outcome to the record",
      .example = "assay repro 3f2a --on torch@2.10.0",
      .options = {{"ID", &arguments.id, "The finding. The start of its id is enough"},
                  {"--on", &arguments.subjects, "The subject, and for a gap the baseline; by default its libraries"},
                  kernel_option(arguments.kernel)}};
});

}  // namespace
}  // namespace assay
