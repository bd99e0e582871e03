#include "workflow/mended.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/json.h"
#include "cli/finding_filter.h"
#include "cli/grading.h"
#include "report/fault_text.h"
#include "workflow/keep.h"

namespace assay {
namespace {

struct MendedArguments {
  std::string id;
  SubjectChoice choice;
};

Exit run_mended(const MendedArguments& arguments, const CommonOptions& given) {
  CommonOptions common = given;
  History history(common.record);
  const std::vector<Fault> faults = faults_with_warnings(history);
  const Fault* fault = find_named(history, faults, arguments.id).fault;
  if (fault == nullptr) throw InputError("{} is in no fault; 'assay repro' times it again", arguments.id);
  // Whoever wrote the fix must not know the cases.
  common.seed = unforeseeable_unless(common.seed);
  Run run = begin_run(common);
  const auto finders = [&](const TrackedFinding& each) { return finder_of(history, each, arguments.choice); };
  const MendingProof proof = prove_mended(history, faults, *fault, finders, common.seed, run);
  const std::filesystem::path folder = keep(run, common.record);
  if (common.json) {
    print_json({{"id", fault->id},
                {"subject", proof.subject},
                {"mended", proof.is_mended ? Json(*proof.is_mended) : Json()},
                {"evidence", proof.evidence},
                {"stored", proof.stored},
                {"fresh", proof.fresh},
                {"undecided", proof.undecided},
                {"seed", common.seed},
                {"run", folder.string()},
                {"coverage", run.coverage().json()}});
  } else {
    const std::string outcome =
        proof.is_mended == true
            ? fmt::format("It is mended on {}. Its {} findings are gone, and {} fresh cases pass, from seed {}.{}",
                          proof.subject, proof.stored, proof.fresh, common.seed,
                          proof.undecided > 0 ? fmt::format(" {} more were not decided.", proof.undecided) : "")
            : fmt::format("{} on {}; {}", proof.is_mended ? "It is not mended" : "Undecided", proof.subject,
                          proof.evidence);
    fmt::print("{}", text_table({{title_of(*fault)}, {outcome}}));
  }
  if (!proof.is_mended)
    return fall_short(fmt::format("fault {} could not be decided on {}: {}", fault->id, proof.subject,
                                  last_lines(proof.evidence, 1)));
  return *proof.is_mended ? Exit::passed : Exit::failed;
}

const Registration mended_command(run_mended, [](MendedArguments& arguments) -> Command {
  return {.name = "mended",
          .summary = "Exit 0 only if a fault is gone, on its stored cases and on fresh ones",
          .example = "assay mended 3f2a --on my-tree",
          .options = {{"ID", &arguments.id, "The fault, or one of its findings. The start of the id is enough"},
                      {"--on", &arguments.choice.label, "The subject; by default the one that it was found on"},
                      kernel_option(arguments.choice.kernel)}};
});

}  // namespace
}  // namespace assay
