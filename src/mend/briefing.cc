#include "mend/briefing.h"

#include "bench/best_mode.h"
#include "bench/rounds.h"
#include "explain/profile.h"
#include "report/flame_graph.h"
#include "report/tables.h"
#include "workflow/export.h"
#include "workflow/regression_entry.h"
#include "workflow/rerun.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

using Files = std::map<std::string, std::string>;

std::string from_the_top(std::string script, const fs::path& tree) {
  for (std::size_t at = script.find(tree); at != std::string::npos; at = script.find(tree, at))
    script.replace(at, tree.string().size(), ".");
  return script;
}

Files failing_test(const Casebook& book, const Fault& fault, const Subject& subject, const fs::path& tree) {
  Files files;
  for (auto& [name, content] : export_finding(book.history, {&fault}, {subject}, {}).files) {
    if (name == "issue.md" || name == "oracle.jsonl" || name.starts_with("patches/")) continue;
    files["regression/" + name] = name.ends_with(".py") ? from_the_top(std::move(content), tree) : std::move(content);
  }
  return files;
}

Files profiled_workload(const History& history, const TrackedFinding& finding, const Subject& subject) {
  constexpr double loading_seconds = 5;
  Files files;
  for (auto& [name, content] : regression_entry(history, finding)) files["regression/" + name] = std::move(content);
  const Gap& gap = finding.latest->gap;
  const Case test = workload_of(history, finding).test;
  const bool is_of_loading = gap.is_lower_bound || gap.cost == Cost::preparation;
  Worker worker(in_measured_mode(subject, gap.modes[0]), pinned(gap.threads, is_of_loading ? loading_seconds : 0));
  Stacks stacks;
  const SampledProfile profile = (is_of_loading ? sample_loading : sample_profile)(test, worker, stacks);
  Table table{{"Own", "With callees", "Function"}};
  for (const SampledFunction& each : profile.library_functions)
    table.push_back({fmt::format("{:.0f}%", 100 * each.own), fmt::format("{:.0f}%", 100 * each.total),
                     fmt::format("{} ({})", each.name, each.home)});
  if (table.size() == 1) {
    for (const auto& [name, share] : profile.functions)
      table.push_back({fmt::format("{:.0f}%", 100 * share), "", name});
  }
  files["profile.txt"] = profile.problem.empty() ? text_table(table) : "There is no profile: " + profile.problem + "\n";
  if (!stacks.empty()) files["profile.svg"] = flame_graph(subject.label + " on " + test.name, stacks);
  return files;
}

}  // namespace

Files briefing_files(const Casebook& book, const std::string& finding, const Subject& subject, const fs::path& tree) {
  const Named named = book.find(finding);
  Files files;
  for (auto& [name, content] : named.fault->is_gap() ? profiled_workload(book.history, named.lead(), subject)
                                                     : failing_test(book, *named.fault, subject, tree))
    files[named.fault->id + "/" + name] = std::move(content);
  return files;
}

}  // namespace assay
