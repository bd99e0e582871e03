#include "report/gate_report.h"

#include <fmt/format.h>

#include <map>

#include "host/environment.h"
#include "report/render.h"
#include "report/tables.h"

namespace assay {
namespace {

TemplateData gate_data(const GateResult& gate) {
  std::vector<GateResult> stages;
  // By outcome. Timings that passed or were skipped are listed too.
  std::map<std::string_view, Table> lists;
  for (const GateItem& item : gate.items) {
    if (stages.empty() || stages.back().items[0].stage != item.stage) stages.emplace_back();
    stages.back().items.push_back(item);
    const bool is_timing =
        item.stage == "overhead" || item.stage == "benchmarks" || item.stage == "control" || item.stage == "speed";
    if (item.outcome <= GateItem::skipped && !is_timing) continue;
    Table& list = lists[item.outcome <= GateItem::skipped ? "timings" : name_of(item.outcome)];
    if (list.empty()) list.push_back({"Stage", "Item", "Detail"});
    list.push_back({item.stage, item.name, item.detail});
  }
  const char* verb = gate.count(GateItem::blocked) > 0 ? "blocks" : gate.passed() ? "passes" : "could not verify";
  TemplateData data{{"verb", verb},      {"head", gate.head},       {"base", gate.base},
                    {"stages", nullptr}, {"lists", Json::object()}, {"coverage", coverage_table(gate.coverage)}};
  Table counts{{"Stage", "Blocked", "Unverified", "Waived", "Known", "Skipped", "Passed"}};
  for (const GateResult& stage : stages) {
    Row& row = counts.emplace_back(Row{stage.items[0].stage});
    TemplateData& suite = data["stages"].emplace_back(TemplateData{{"name", row[0]}});
    for (const auto outcome : {GateItem::blocked, GateItem::unverified, GateItem::waived, GateItem::known,
                               GateItem::skipped, GateItem::passed}) {
      row.push_back(std::to_string(stage.count(outcome)));
      suite[name_of(outcome)] = stage.count(outcome);
    }
    for (const GateItem& item : stage.items)
      suite["items"].push_back({{"name", item.name}, {"outcome", name_of(item.outcome)}, {"detail", item.detail}});
  }
  data["counts"] = counts;
  for (const auto& [key, list] : lists) data["lists"][key] = list;
  return data;
}

}  // namespace

std::string gate_doubt(const GateResult& gate) {
  const auto first = std::ranges::find(gate.items, GateItem::unverified, &GateItem::outcome);
  if (first == gate.items.end()) return {};
  const Index others = gate.count(GateItem::unverified) - 1;
  return fmt::format("the gate could not verify {}{}: {}", last_lines(first->name, 1),
                     others > 0 ? fmt::format(" and {} more", others) : "", last_lines(first->detail, 1));
}

std::string gate_text(const GateResult& gate) { return render("gate.txt", gate_data(gate)); }
std::string gate_markdown(const GateResult& gate) { return render("gate.md", gate_data(gate)); }
std::string gate_junit(const GateResult& gate) { return render("gate.xml", gate_data(gate)); }

}  // namespace assay
