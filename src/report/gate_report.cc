#include "report/gate_report.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "base/error.h"
#include "base/json.h"
#include "report/coverage_table.h"
#include "report/escape.h"
#include "report/tables.h"

namespace assay {
namespace {

constexpr std::array<std::string_view, 6> outcome_names{"passed", "skipped",    "known",
                                                        "waived", "unverified", "blocked"};

using Stages = std::vector<std::pair<std::string, std::vector<const Json*>>>;

Stages stages_of(const Json& gate) {
  Stages stages;
  for (const Json& item : gate["items"]) {
    if (stages.empty() || stages.back().first != as_text(item["stage"])) stages.push_back({item["stage"], {}});
    stages.back().second.push_back(&item);
  }
  return stages;
}

auto count_of(const std::vector<const Json*>& items, std::string_view outcome) {
  return std::ranges::count_if(items, [&](const Json* item) { return as_text((*item)["outcome"]) == outcome; });
}

std::string headline(const Json& gate) {
  const auto is_blocked = [](const Json& item) { return item["outcome"] == "blocked"; };
  const char* verb = std::ranges::any_of(gate["items"], is_blocked) ? "blocks"
                     : as_flag(gate["passed"])                      ? "passes"
                                                                    : "could not verify";
  return fmt::format("The gate {} {}, against {}", verb, as_text(gate["head"]), as_text(gate["base"]));
}

Table counts_table(const Json& gate) {
  Table table{{"Stage", "Blocked", "Unverified", "Waived", "Known", "Skipped", "Passed"}};
  for (const auto& [stage, items] : stages_of(gate)) {
    Row& row = table.emplace_back(Row{stage});
    for (const auto& name : std::views::reverse(outcome_names)) row.push_back(std::to_string(count_of(items, name)));
  }
  return table;
}

// Headings, and the tables that have rows.
std::vector<std::pair<std::string, Table>> item_tables(const Json& gate) {
  std::vector<std::pair<std::string, Table>> tables;
  for (const char* title :
       {"What blocks it", "What could not be verified", "What is waived", "Timings", "What fails on the base too"})
    tables.emplace_back(title, Table{{"Stage", "Item", "Detail"}});
  const std::map<std::string, std::size_t> places{{"blocked", 0}, {"unverified", 1}, {"waived", 2}, {"known", 4}};
  for (const Json& item : gate["items"]) {
    const auto place = places.find(item["outcome"]);
    const bool is_timing = item["stage"] == "overhead" || item["stage"] == "benchmarks" || item["stage"] == "control";
    if (place != places.end() || is_timing)
      tables[place != places.end() ? place->second : 3].second.push_back({item["stage"], item["name"], item["detail"]});
  }
  std::erase_if(tables, [](const auto& each) { return each.second.size() == 1; });
  return tables;
}

std::string test_case(const Json& item) {
  const std::string& outcome = as_text(item["outcome"]);
  const std::string detail = xml_text(as_text(item["detail"]));
  const std::string body = outcome == "blocked"      ? fmt::format(R"(<failure message="{0}">{0}</failure>)", detail)
                           : outcome == "unverified" ? fmt::format(R"(<error message="{0}">{0}</error>)", detail)
                           : outcome == "passed"     ? fmt::format("<system-out>{}</system-out>", detail)
                                                     : fmt::format(R"(<skipped message="{}: {}"/>)", outcome, detail);
  return fmt::format("<testcase classname=\"{}\" name=\"{}\">{}</testcase>\n", xml_text(as_text(item["stage"])),
                     xml_text(as_text(item["name"])), body);
}

}  // namespace

std::string gate_doubt(const std::vector<GateItem>& items) {
  const auto first = std::ranges::find(items, GateItem::unverified, &GateItem::outcome);
  if (first == items.end()) return {};
  const auto others = std::ranges::count(items, GateItem::unverified, &GateItem::outcome) - 1;
  return fmt::format("the gate could not verify {}{}: {}", last_lines(first->name, 1),
                     others > 0 ? fmt::format(" and {} more", others) : "", last_lines(first->detail, 1));
}

Json gate_json(const std::string& base, const std::string& head, const std::vector<GateItem>& items,
               const Coverage& coverage) {
  const auto stands_in_the_way = [](const GateItem& item) { return item.outcome >= GateItem::unverified; };
  Json gate{{"base", base},
            {"head", head},
            {"passed", std::ranges::none_of(items, stands_in_the_way)},
            {"items", Json::array()},
            {"coverage", coverage.json()}};
  for (const GateItem& each : items) {
    gate["items"].push_back({{"stage", each.stage},
                             {"name", each.name},
                             {"outcome", outcome_names.at(each.outcome)},
                             {"detail", each.detail},
                             {"case", each.file.empty() ? Json() : Json(each.file)}});
  }
  return gate;
}

std::string gate_text(const Json& gate) {
  std::string text;
  for (const auto& [title, table] : item_tables(gate))
    text = fmt::format("{}:\n{}\n{}", title, text_table(table), text);
  return fmt::format("{}{}\n{}\n{}.\n", text, text_table(counts_table(gate)),
                     text_table(coverage_table(gate["coverage"])), headline(gate));
}

std::string gate_markdown(const Json& gate) {
  std::string text = section(markdown_text(headline(gate)), markdown_table(counts_table(gate)));
  for (const auto& [title, table] : item_tables(gate))
    text += fmt::format("\n### {}\n\n{}", title, markdown_table(table));
  return text + fmt::format("\n### What was decided\n\n{}", markdown_table(coverage_table(gate["coverage"])));
}

std::string gate_junit(const Json& gate) {
  std::string xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"assay gate\">\n";
  for (const auto& [stage, items] : stages_of(gate)) {
    const auto failures = count_of(items, "blocked");
    const auto errors = count_of(items, "unverified");
    xml += fmt::format("<testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n",
                       xml_text(stage), items.size(), failures, errors,
                       std::ssize(items) - failures - errors - count_of(items, "passed"));
    for (const Json* item : items) xml += test_case(*item);
    xml += "</testsuite>\n";
  }
  return xml + "</testsuites>\n";
}

}  // namespace assay
