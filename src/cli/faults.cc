#include <fmt/ranges.h>

#include <set>

#include "base/json.h"
#include "base/lists.h"
#include "cli/finding_filter.h"
#include "report/fault_text.h"
#include "report/finding_text.h"
#include "workflow/diagnosing.h"

namespace assay {
namespace {

struct FaultsArguments {
  FindingFilter filter;
  std::vector<std::string> owners;
  std::string kernel;
  bool skips_experiments = false;
};

// The id of a fault stands for all its findings.
std::vector<const TrackedFinding*> selected_findings(const FaultsArguments& arguments, const History& history,
                                                     const std::vector<Fault>& faults) {
  FindingFilter filter = arguments.filter;
  for (const std::string& id : std::exchange(filter.ids, {})) {
    const Named named = find_named(history, faults, id);
    for (const TrackedFinding* each : named.finding != nullptr ? std::vector{named.finding} : named.fault->findings)
      filter.ids.push_back(each->id());
  }
  return of_owners(filter.select(history), arguments.owners, history);
}

// Whether it added a run to the record.
bool run_experiments(const FaultsArguments& arguments, const History& history, const CommonOptions& common) {
  if (arguments.skips_experiments) return false;
  const std::vector<Fault> named = arguments.filter.ids.empty() ? std::vector<Fault>() : faults_of(history);
  return diagnose_findings(history, selected_findings(arguments, history, named), arguments.kernel, common.arguments,
                           common.seed);
}

void print_in_full(const History& history, const Fault& fault) {
  Table facts{{"Subject", fault.subject()},
              {"Severity", std::string(name_of(fault.severity))},
              {"State", std::string(name_of(fault.state))}};
  std::ranges::move(cause_table(fault), std::back_inserter(facts));
  Table findings{{"Finding", "State", ""}};
  for (const TrackedFinding* each : fault.findings)
    findings.push_back({each->id(), std::string(name_of(each->state)), title_of(*each)});
  // A table would shorten the command's paths.
  fmt::print("{}\n{}\n{}\nIt is mended when this passes:\n  {}\n\n", text_table({{fault.id, title_of(fault)}}),
             text_table(facts), text_table(findings), done_command(history, fault));
}

Exit list_faults(const FaultsArguments& arguments, const CommonOptions& common) {
  auto history = std::make_unique<History>(common.record);
  if (run_experiments(arguments, *history, common)) history = std::make_unique<History>(common.record);
  const std::vector<Fault> faults = faults_with_warnings(*history);
  const std::vector<const TrackedFinding*> findings = selected_findings(arguments, *history, faults);
  const std::set<const TrackedFinding*> selected(findings.begin(), findings.end());
  const bool shows_fixed = !arguments.filter.ids.empty() || !arguments.filter.states.empty();
  std::vector<const Fault*> shown;
  std::size_t count = 0;
  for (const Fault& fault : faults) {
    if ((fault.state == FindingState::fixed && !shows_fixed) ||
        std::ranges::none_of(fault.findings, [&](const TrackedFinding* each) { return selected.contains(each); }))
      continue;
    shown.push_back(&fault);
    count += fault.findings.size();
  }
  if (common.json) {
    Json list = mapped(shown, [&](const Fault* each) { return fault_json(*each, done_command(*history, *each)); });
    print_json({{"faults", list}, {"problems", history->problems}});
  } else if (!arguments.filter.ids.empty()) {
    for (const Fault* each : shown) print_in_full(*history, *each);
  } else {
    fmt::print("{}{} faults, from {} findings{}\n", faults_text(shown), shown.size(), count,
               shown.empty() ? "" : ". 'assay faults ID' shows one in full.");
  }
  return unless_damaged(*history, Exit::passed);
}

const Registration faults_command(list_faults, [](FaultsArguments& arguments) -> Command {
  return {.name = "faults",
          .summary = "Group the record's findings by their cause, and list the worst first",
          .example = "assay faults --on tenferro --kind wrong\n  assay faults 3f2a",
          .options = arguments.filter.options(
              {{"--on", &arguments.owners, "Only those of these libraries"},
               {"--kernel", &arguments.kernel, "FILE:FUNCTION of a kernel that was hunted elsewhere"},
               {"--no-experiments", &arguments.skips_experiments, "Run nothing, and group new findings by op"}})};
});

}  // namespace
}  // namespace assay
