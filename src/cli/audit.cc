#include <algorithm>

#include "base/error.h"
#include "base/json.h"
#include "cli/finding_filter.h"
#include "cli/grading.h"
#include "report/finding_text.h"
#include "workflow/gate_policy.h"
#include "workflow/keep.h"
#include "workflow/ledger.h"
#include "workflow/rerun.h"

namespace assay {
namespace {

struct AuditArguments {
  FindingFilter filter;
  std::vector<std::string> subjects;
  std::string policy;
};

// A rerun for each finding. One that cannot be run on this machine gets no subject.
std::vector<Rerun> plan_of(const std::vector<const TrackedFinding*>& findings, const std::vector<Subject>& chosen) {
  std::vector<Rerun> reruns;
  for (const TrackedFinding* finding : findings) {
    const auto is_it = [&](const Subject& each) { return stands_for(each, finding->subject()); };
    if (!chosen.empty() && std::ranges::none_of(chosen, is_it)) continue;
    try {
      Rerun plan{.finding = finding, .subject = subject_for(finding->subject(), chosen)};
      if (finding->is_gap()) plan.baseline = subject_for(finding->baseline(), chosen);
      reruns.push_back(std::move(plan));
    } catch (const InputError& error) {
      reruns.push_back({.finding = finding, .evidence = fmt::format("it cannot be run here: {}", error.what())});
    }
  }
  return reruns;
}

// Why the finding fails the audit. Empty if it does not.
std::string objection_to(const TrackedFinding& before, const TrackedFinding& after, const Rerun& rerun,
                         const GatePolicy& policy) {
  const bool was_fixed = before.state == FindingState::fixed;
  if (after.state == FindingState::regressed || (was_fixed && after.is_open())) return "it was fixed, and fails again";
  if (was_fixed && !rerun.failed) return "it was fixed, and could not be checked";
  if (after.is_gap() && after.state == FindingState::fixed && !policy.times(after.latest->gap.entry().workload))
    return "it is fixed, and no benchmark of the gate holds it";
  return {};
}

struct AuditedFinding {
  const Rerun* rerun;
  // As the record has it after the audit.
  const TrackedFinding* now;
  std::string objection;
};

void print_audit(const std::vector<AuditedFinding>& findings, const std::vector<LedgerEntry>& ledger) {
  Table table{{"Id", "Was", "Is", "Finding", ""}};
  std::map<std::optional<bool>, int> failed;
  for (const auto& [rerun, now, objection] : findings) {
    ++failed[rerun->failed];
    const FindingState before = rerun->finding->state;
    if (before == now->state && rerun->failed == (before != FindingState::fixed) && objection.empty()) continue;
    table.push_back({now->id(), std::string(name_of(before)), std::string(name_of(now->state)), title_of(*now),
                     objection.empty() ? rerun->evidence : objection});
  }
  if (table.size() > 1) fmt::print("{}\n", text_table(table));
  fmt::print("{} findings were run again: {} fail, {} pass, {} are undecided.\n", findings.size(), failed[true],
             failed[false], failed[std::nullopt]);
  if (!ledger.empty()) fmt::print("\n{}", text_table(ledger_table(ledger)));
}

Exit status_without_objection(const std::vector<Rerun>& reruns, const Coverage& coverage) {
  const auto has_outcome = [](const Rerun& each) { return each.failed.has_value(); };
  if (!reruns.empty() && std::ranges::none_of(reruns, has_outcome))
    return fall_short("no finding could be decided: " + last_lines(reruns[0].evidence, 1));
  // Gaps are timed, and have no coverage.
  return coverage.empty() ? Exit::passed : exit_status(false, coverage);
}

Exit run_audit(const AuditArguments& arguments, const CommonOptions& common) {
  const std::vector<Subject> chosen = find_subjects(arguments.subjects);
  const GatePolicy policy = read_gate_policy(arguments.policy);
  const History before(common.record);
  std::vector<Rerun> reruns = plan_of(arguments.filter.select(before), chosen);
  Run run = begin_run(common);
  rerun(before, reruns, common.seed, run);
  std::vector<LedgerEntry> ledger;
  for (const Subject& subject : chosen.empty() ? known_subjects() : chosen)
    std::ranges::move(prove_patches(before, subject, common.seed, run), std::back_inserter(ledger));
  if (reruns.empty() && ledger.empty() && !before.findings.empty())
    throw RunError("nothing was checked: no finding of the record matches");
  run.data().ledger = ledger;
  Json output{{"findings", Json::array()}, {"ledger", stored_json(ledger)}, {"run", keep(run, common.record).string()}};

  const History after(common.record);
  bool has_failed = !std::ranges::all_of(ledger, &LedgerEntry::holds);
  std::vector<AuditedFinding> audited;
  for (const Rerun& each : reruns) {
    const TrackedFinding& now = after.find(each.finding->id());
    const std::string objection = objection_to(*each.finding, now, each, policy);
    has_failed |= !objection.empty();
    audited.push_back({&each, &now, objection});
    output["findings"].push_back({{"id", now.id()},
                                  {"title", title_of(now)},
                                  {"before", name_of(each.finding->state)},
                                  {"state", name_of(now.state)},
                                  {"reproduced", each.failed ? Json(*each.failed) : Json()},
                                  {"evidence", each.evidence},
                                  {"objection", objection.empty() ? Json() : Json(objection)}});
  }
  output["coverage"] = run.coverage().json();
  common.json ? print_json(output) : print_audit(audited, ledger);
  if (!common.json) print_coverage(run.coverage());
  return unless_damaged(after, has_failed ? Exit::failed : status_without_objection(reruns, run.coverage()));
}

const Registration audit_command(run_audit, [](AuditArguments& arguments) -> Command {
  return {.name = "audit",
          .summary = "Run the record's findings again, and prove each patch that a subject carries",
          .example = "assay audit --on torch@2.10.0 --kind wrong",
          .options = arguments.filter.options(
              {{"--on", &arguments.subjects, "Only the findings of these subjects' libraries, run on these subjects"},
               {"--policy", &arguments.policy, "The gate's file; by default assay-gate.toml, if it is there"}})};
});

}  // namespace
}  // namespace assay
