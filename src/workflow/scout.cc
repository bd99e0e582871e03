#include "workflow/scout.h"

#include <fmt/ranges.h>

#include "base/files.h"
#include "base/json.h"
#include "base/progress.h"
#include "bench/best_mode.h"
#include "exam/examination.h"
#include "exam/memory_need.h"
#include "fault/faults.h"
#include "host/scratch.h"
#include "program/case_file.h"
#include "report/fault_text.h"
#include "report/render.h"
#include "subject/editable.h"
#include "workflow/rerun.h"
#include "workflow/tree_change.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t most_proposed_cases = 200;
constexpr std::size_t most_proposed_bytes = 1 << 20;

std::string scout_packet(const Subject& subject, const fs::path& record) {
  const History history(record);
  std::vector<std::string> known;
  for (const Fault& each : faults_of(history)) {
    if (each.state != FindingState::fixed && !each.is_gap() && stands_for(subject, each.lead().subject()))
      known.push_back(title_of(each));
  }
  return render("mend/scout.md", {{"subject", subject.label},
                                  {"known", known},
                                  {"ops", mapped(op_table(), &Op::name)},
                                  {"most", most_proposed_cases}});
}

// They are read as JSON without a path, so none can run code or name another file.
std::vector<Case> proposed_cases(const Agent& scout, const fs::path& folder, std::uint64_t seed) {
  std::vector<Case> cases;
  for (const std::string& name : files_below(folder)) {
    if (extension_of(name) != ".json" || cases.size() == most_proposed_cases) continue;
    try {
      Case test = read_case(parse_json(scout.without_secrets(message_in(folder / name, most_proposed_bytes))), seed);
      require_memory(test.program, test.checks);
      validate_indices(test.program, test.inputs);
      test.name = fmt::format("proposed-{}", cases.size() + 1);
      if (!test.checks.empty()) cases.push_back(std::move(test));
    } catch (const InputError& error) {
      tell("assay: the scout's case {} is left out: {}\n", last_lines(name, 1), last_lines(error.what(), 1));
    }
  }
  return cases;
}

}  // namespace

std::string send_scout(const Agent& scout, const Subject& subject, const fs::path& record, std::uint64_t seed,
                       Run& run) {
  const ScratchFolder scratch;
  const Visit visit(scratch.path() / "scout");
  copy_source(subject, visit.tree(), {record});
  const Finished finished =
      visit.run(scout, scout_packet(subject, record), {{"ASSAY_CASES", visit.outbox()}}, 60 * scout.minutes);
  const std::vector<Case> cases = proposed_cases(scout, visit.outbox(), seed);
  std::vector<Worker> workers = start_workers({in_measured_mode(subject, "")});
  run.add_subject(workers[0].subject(), workers[0].identity());
  bool is_any_decided = false;
  examine(cases, workers, {.seed = seed}, [&](std::size_t i, const std::vector<CheckResult>& results) {
    const std::vector<std::string> ops = ops_used(cases[i].program);
    run.add_checks(cases[i], results, ops.size() == 1 ? ops[0] : fmt::format("{}", fmt::join(ops, "+")));
    is_any_decided |=
        std::ranges::any_of(results, [](const CheckResult& each) { return is_decided(each.verdict.grade); });
  });
  if (is_any_decided) return "";
  return fit_for_record(fmt::format("nothing was checked: the scout {}, and proposed no case that could be decided",
                                    finished.ending.description));
}

}  // namespace assay
