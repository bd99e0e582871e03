#include "base/json.h"
#include "base/lists.h"
#include "cli/finding_filter.h"
#include "report/finding_text.h"

namespace assay {
namespace {

struct FindingsArguments {
  FindingFilter filter;
  std::vector<std::string> owners;
};

Exit list_findings(const FindingsArguments& arguments, const CommonOptions& common) {
  const History history(common.record);
  const std::vector<const TrackedFinding*> findings =
      of_owners(arguments.filter.select(history), arguments.owners, history);
  if (common.json) {
    Json list = mapped(findings, [&](const TrackedFinding* each) { return finding_json(history, *each); });
    print_json({{"findings", list}, {"problems", history.problems}});
  } else if (!arguments.filter.ids.empty()) {
    for (const TrackedFinding* each : findings) {
      fmt::print("{}\n{}\n{}\n", text_table({{each->id(), title_of(*each)}}), text_table(facts_table(history, *each)),
                 text_table(history_table(*each)));
    }
  } else {
    Table table{{"Id", "State", "Finding"}};
    for (const TrackedFinding* each : findings)
      table.push_back({each->id(), std::string(name_of(each->state)), title_of(*each)});
    fmt::print("{}{} findings in {} runs\n", findings.empty() ? "" : text_table(table), findings.size(),
               history.runs.size());
  }
  return unless_damaged(history, Exit::passed);
}

const Registration findings_command(list_findings, [](FindingsArguments& arguments) -> Command {
  return {.name = "findings",
          .summary = "List the record's wrong results and gaps with their states, or show some in full",
          .example = "assay findings --on tenferro --state open,regressed\n  assay findings 3f2a",
          .options = arguments.filter.options({{"--on", &arguments.owners, "Only those of these libraries"}})};
});

}  // namespace
}  // namespace assay
