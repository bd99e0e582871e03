#include "report/findings.h"

#include <algorithm>
#include <map>

#include "base/json.h"
#include "report/digest.h"
#include "report/escape.h"
#include "report/markdown.h"

namespace assay {
namespace {

// Findings of one cause that are all waived, or none of them.
struct Group {
  std::vector<const Json*> members;

  [[nodiscard]] const Json& first() const { return *members[0]; }
  [[nodiscard]] bool is_waived() const { return !first()["waived"].is_null(); }

  // The values that the members have under a key, once each.
  [[nodiscard]] std::string all(const char* key) const {
    std::vector<std::string> values;
    for (const Json* member : members) {
      if (std::ranges::count(values, as_text((*member)[key])) == 0) values.push_back((*member)[key]);
    }
    return fmt::format("{}", fmt::join(values, ", "));
  }

  [[nodiscard]] std::string evidence() const {
    const CheckResult result = read_result(first());
    std::string text =
        fmt::format("{}, {}: {}", as_text(first()["dtype"]), query_text(result.query), describe(result.verdict));
    if (const Json* inputs = optional_member(first(), "inputs")) text += "; on " + as_text(*inputs);
    if (!first()["passing"].empty())
      text += fmt::format("; right on {}", fmt::join(first()["passing"].get<std::vector<std::string>>(), ", "));
    if (!as_flag(first()["confirmed"])) text += "; it passed in a fresh process, so it is not repeatable";
    return text;
  }
};

std::vector<Group> groups_of(const Json& run) {
  std::map<std::pair<bool, int>, Group> groups;
  for (const Json& finding : run["findings"])
    groups[{!finding["waived"].is_null(), finding["group"]}].members.push_back(&finding);
  std::vector<Group> list;
  list.reserve(groups.size());
  for (const auto& [key, group] : groups) list.push_back(group);
  return list;
}

std::string extent_of(const Json& run) {
  const Json& search = run["search"];
  const std::size_t ops = search["ops"].size();
  return fmt::format("{} cases of {} op{} in {:.0f} s", as_integer(search["cases"]), ops, ops == 1 ? "" : "s",
                     as_number(search["seconds"]));
}

// The longest axes of a kernel, and the dtypes and ops in which nothing was decided.
std::string reach_text(const Json& reach) {
  constexpr std::size_t most_named = 8;
  const std::string subject = as_text(reach["subject"]);
  std::string text;
  std::vector<std::string> shapes;
  for (const Json& shape : reach.value("longest_axes", Json::array())) shapes.push_back(describe(shape.get<Shape>()));
  if (!shapes.empty()) text += fmt::format("{}: the longest axes were {}\n", subject, fmt::join(shapes, ", "));
  for (const char* key : {"missed_dtypes", "missed_ops"}) {
    auto names = reach[key].get<std::vector<std::string>>();
    const std::string more = names.size() > most_named ? fmt::format(" and {} more", names.size() - most_named) : "";
    names.resize(std::min(names.size(), most_named));
    if (!names.empty())
      text += fmt::format("{}: nothing was decided for {}{}\n", subject, fmt::join(names, ", "), more);
  }
  return text;
}

std::string ratios_markdown(const Json& search) {
  std::vector<Row> rows;
  for (const Json& each : search["ratios"]) {
    rows.push_back({markdown_text(as_text(each["subject"])), each["op"], each["dtype"], json_text(each["calls"]),
                    json_text(each["failed"]), fmt::format("{:.3g}", as_number(each["largest_passing_ratio"]))});
  }
  return section("Calls and ratios",
                 table({"Subject", "Op", "Dtype", "Calls", "Failed", "Largest passing ratio"}, rows));
}

}  // namespace

std::string search_markdown(const Json& run) {
  std::vector<Row> open;
  std::vector<Row> waived;
  for (const Group& group : groups_of(run)) {
    std::string files = fmt::format("[case]({})", as_text(group.first()["case"]));
    if (const Json* script = optional_member(group.first(), "reproducer"))
      files += fmt::format(", [script]({})", as_text(*script));
    Row row{group.all("subject"),
            group.all("op"),
            group.all("grade"),
            group.all("check"),
            group.all("dtype"),
            group.all("trigger"),
            group.is_waived() ? group.all("waived") : group.evidence()};
    std::ranges::transform(row, row.begin(), markdown_text);
    row.push_back(files);
    (group.is_waived() ? waived : open).push_back(std::move(row));
  }
  const auto listed = [](const char* detail, const std::vector<Row>& rows) {
    return table({"Subject", "Op", "Grades", "Checks", "Dtypes", "On", detail, "Files"}, rows);
  };
  std::string text =
      section("What is wrong",
              fmt::format("{}.\n\n{}", extent_of(run), open.empty() ? "Nothing failed.\n" : listed("Evidence", open)));
  if (!waived.empty()) text += section("What is waived", listed("Reason", waived));
  return run["search"].contains("ratios") ? text + ratios_markdown(run["search"]) : text;
}

std::string search_text(const Json& run, const std::filesystem::path& folder) {
  std::string text;
  for (const Group& group : groups_of(run)) {
    text += fmt::format("{} {}: {} in {}, on {} of {}\n", group.all("subject"), group.all("op"), group.all("grade"),
                        group.all("check"), group.all("trigger"), group.all("dtype"));
    if (group.is_waived()) {
      text += fmt::format("  waived: {}\n", group.all("waived"));
      continue;
    }
    text += fmt::format("  {}\n", group.evidence());
    for (const char* key : {"case", "reproducer"}) {
      if (const Json* file = optional_member(group.first(), key))
        text += fmt::format("  {}\n", (folder / as_text(*file)).string());
    }
  }
  text += fmt::format("{}{}\n", text.empty() ? "" : "\n", extent_of(run));
  for (const auto& [label, tally] : digest_of(run).tallies) text += fmt::format("{}: {}\n", label, tally.text());
  for (const Json& reach : run["search"].value("reach", Json::array())) text += reach_text(reach);
  return text;
}

}  // namespace assay
