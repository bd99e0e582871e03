#include "record/waivers.h"

#include <algorithm>

#include "base/error.h"
#include "base/json.h"
#include "subject/toml.h"

namespace assay {
namespace {

constexpr int format_version = 1;

// A misspelt name would waive nothing, in silence. An op may be a traced function, so any name can be one.
std::string canonical(const std::string& key, const std::string& value) {
  if (key == "check") parse_check(value);
  if (key == "dtype") parse_dtype(value);
  if (key == "grade") parse_grade(value);
  return key == "op" && find_op(value) != nullptr ? find_op(value)->name : value;
}

}  // namespace

Waivers::Waivers(const std::filesystem::path& file) {
  const Json document = read_toml(file);
  within(file.string(), [&] {
    if (!document.contains("assay_waivers")) throw InputError("must start with 'assay_waivers = {}'", format_version);
    if (document["assay_waivers"] != format_version) {
      throw InputError("is in format {}, and this assay reads format {}", json_text(document["assay_waivers"]),
                       format_version);
    }
    allow_only_keys(document, {"assay_waivers", "waive"});
    const Json tables = document.value("waive", Json::array());
    for (const Json& table : within("[[waive]]", [&]() -> const Json& { return as_array(tables); })) {
      Entry& entry = entries_.emplace_back();
      within(fmt::format("waiver {}", entries_.size()), [&] {
        allow_only_keys(table, {"subject", "op", "check", "dtype", "grade", "trigger", "reason"});
        member(table, "op");
        entry.reason = as_text(member(table, "reason"));
        if (entry.reason.find_first_not_of(" \t\r\n") == std::string::npos) throw InputError("the reason is empty");
        for (const auto& item : table.items()) {
          if (item.key() == "reason") continue;
          std::vector<std::string>& values = entry.conditions[item.key()];
          for (const Json& value : item.value().is_array() ? item.value() : Json::array({item.value()}))
            values.push_back(within(item.key(), [&] { return canonical(item.key(), as_text(value)); }));
        }
      });
    }
  });
}

std::string Waivers::reason_for(const Finding& finding) const {
  const std::map<std::string, std::string_view> facts{{"subject", finding.result.subject},
                                                      {"op", finding.op},
                                                      {"check", name_of(finding.result.query.check)},
                                                      {"dtype", name_of(finding.dtype)},
                                                      {"grade", name_of(finding.result.verdict.grade)},
                                                      {"trigger", finding.trigger}};
  const auto holds = [&](const auto& condition) {
    return std::ranges::count(condition.second, facts.at(condition.first)) > 0;
  };
  const auto found =
      std::ranges::find_if(entries_, [&](const Entry& entry) { return std::ranges::all_of(entry.conditions, holds); });
  return found == entries_.end() ? "" : found->reason;
}

}  // namespace assay
