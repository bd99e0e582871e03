#include "base/files.h"
#include "base/hash.h"
#include "cli/command.h"
#include "cli/grading.h"
#include "mend/proof.h"
#include "mend/workbench.h"
#include "record/anonymous.h"
#include "report/gate_report.h"
#include "workflow/keep.h"

namespace assay {
namespace {

struct ProveArguments {
  std::string id;
  SubjectChoice choice;
  std::string description;
  std::string job_file;
  ProofJob job;
};

Exit run_prove(ProveArguments& arguments, const CommonOptions& common) {
  const Casebook book(common.record);
  ProofJob& job = arguments.job;
  std::optional<Workbench> bench;
  if (arguments.job_file.empty()) {
    if (arguments.id.empty() || job.patch.empty()) throw InputError("prove needs an ID and --patch");
    job.task = task_for(arguments.id, arguments.choice, book);
    job.description = arguments.description.empty() ? "" : read_file(arguments.description);
    bench.emplace(subject_of(job.task, book), common.record, std::vector<Patch>());
    write_file(bench->source().parent_path() / "change.patch", read_file(job.patch));
    job.patch = bench->source().parent_path() / "change.patch";
    job.source = bench->source();
    job.top = bench->top();
    job.scratch = bench->new_path("proof");
    job.output = common.record;
  } else {
    decode(read_json(arguments.job_file), job);
  }
  prepare_record(job.output);
  // Whoever wrote the patch must not know the cases.
  const std::uint64_t seed = unforeseeable_unless(common.seed);
  Run run(common.arguments, seed);
  Json output = parse_json(anonymous(json_text(stored_json(prove(job, book, seed, run)))));
  const auto outcome = read_stored<GateResult>(output);
  output["run"] = keep(run, job.output).string();
  common.json ? print_json(output) : fmt::print("{}", gate_text(outcome));
  if (outcome.count(GateItem::blocked) > 0) return Exit::failed;
  return outcome.passed() ? Exit::passed : fall_short(gate_doubt(outcome));
}

const Registration prove_command(run_prove, [](ProveArguments& arguments) -> Command {
  return {.name = "prove",
          .summary = "Say whether a patch mends a fault and breaks nothing, as mend does for a worker's",
          .example = "assay prove 3f2a --patch fix.patch",
          .options = {
              {"--id,ID", &arguments.id, "The fault, or one of its findings. The start of the id is enough"},
              {"--patch", &arguments.job.patch, "A diff from the top of the subject's tree"},
              {"--on", &arguments.choice.label, "The subject; by default the one that it was found on"},
              kernel_option(arguments.choice.kernel),
              {"--policy", &arguments.job.policy, "The gate's file; by default assay-gate.toml, if it is there"},
              {"--description", &arguments.description, "A file with the pull request's text, for its claims of speed"},
              {"--build", &arguments.job.build, "A command that a copy of the source needs before it can run"},
              {"--job", &arguments.job_file, "In place of all these, the file in which mend states them"}}};
});

}  // namespace
}  // namespace assay
