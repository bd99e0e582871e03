#include "report/issue.h"

#include <algorithm>

#include "base/build_info.h"
#include "report/explanations.h"
#include "report/fault_text.h"
#include "report/finding_text.h"
#include "report/render.h"

namespace assay {
namespace {

Table profile_table(const Explanation* explanation) {
  if (explanation == nullptr) return {};
  Table table{{"Function", "Share of the samples"}};
  for (const auto& [function, share] : explanation->slower_profile().functions)
    table.push_back({function, fmt::format("{:.0f}%", 100 * share)});
  return table.size() > 1 ? table : Table();
}

}  // namespace

std::string issue_markdown(const History& history, const Named& named, const Reproduction& steps) {
  const TrackedFinding& finding = named.lead();
  const bool is_of_fault = named.finding == nullptr && !finding.is_gap() && !named.fault->diagnoses.empty();
  const Table facts = is_of_fault ? cause_table(*named.fault) : facts_table(history, finding, true);
  return render("issue.md", {{"id", is_of_fault ? "fault " + named.fault->id : "finding " + finding.id()},
                             {"title", is_of_fault ? title_of(*named.fault) : title_of(finding)},
                             {"is_gap", finding.is_gap()},
                             {"is_test", steps.is_test},
                             {"facts", facts},
                             {"times", steps.times},
                             {"patches", steps.patches},
                             {"commands", code_block(steps.commands)},
                             {"program", code_block(steps.program)},
                             {"causes", finding.explanation != nullptr ? causes_table(*finding.explanation) : Table()},
                             {"profile", profile_table(finding.explanation)},
                             {"version", version()}});
}

}  // namespace assay
