#include "mend/decisions.h"

#include <strings.h>

#include <algorithm>
#include <sstream>

#include "base/files.h"
#include "base/hash.h"
#include "base/toml.h"
#include "workflow/settings.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

Decision read_decision(const Json& table) {
  allow_only_keys(as_object(table), {"id", "rule", "precedent", "about", "hold"});
  const auto read_words = [](const Json& value) {
    if (as_text(value).find_first_not_of(" \t\r\n") == std::string::npos) throw InputError("must not be empty");
    return as_text(value);
  };
  Decision decision{read_member(table, "id", read_words), read_member(table, "rule", read_words),
                    read_member(table, "precedent", read_words)};
  if (decision.id.find_first_of(" \t\r\n") != std::string::npos) throw InputError("id: must be one word");
  read_names(table, "about", decision.about, std::identity());
  read_setting(table, "hold", decision.is_hold, as_flag);
  return decision;
}

}  // namespace

bool Decision::applies_to(const std::vector<std::string>& topics) const {
  return about.empty() || std::ranges::find_first_of(about, topics) != about.end();
}

std::vector<Decision> read_decisions(const fs::path& profile) {
  if (!fs::exists(profile)) return {};
  const Json document = read_versioned_toml(profile, "assay_decisions", 1);
  return within(profile.string(), [&] {
    allow_only_keys(document, {"assay_decisions", "decision"});
    std::vector<Decision> decisions;
    const Json tables = document.value("decision", Json::array());
    for (const Json& table : within("[[decision]]", [&]() -> const Json& { return as_array(tables); })) {
      Decision each = within(fmt::format("decision {}", decisions.size() + 1), [&] { return read_decision(table); });
      if (std::ranges::count(decisions, each.id, &Decision::id) > 0)
        throw InputError("two decisions are '{}'", each.id);
      decisions.push_back(std::move(each));
    }
    return decisions;
  });
}

std::string add_decision(const fs::path& profile, const std::string& rule, const std::string& precedent) {
  const std::string id = "answer-" + content_hash(rule + precedent).substr(0, 6);
  if (std::ranges::count(read_decisions(profile), id, &Decision::id) > 0) return id;
  // The way through JSON replaces bytes that are not UTF-8, which would make the file unreadable.
  const Json table = parse_json(json_text({{"id", id}, {"rule", rule}, {"precedent", precedent}}));
  // To append keeps the maintainer's comments and order.
  const std::string before = fs::exists(profile) ? read_file(profile) : "assay_decisions = 1\n";
  write_output(profile, before + "\n[[decision]]\n" + toml_text(table));
  try {
    read_decisions(profile);
  } catch (const InputError&) {
    write_output(profile, before);
    throw InputError("{}: a rule can be added only to a file of [[decision]] tables", profile.string());
  }
  return id;
}

const Decision* cited_decision(const std::string& text, const std::vector<Decision>& decisions) {
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    // A model may set the line in bold, as code, or as an item of a list.
    std::erase_if(line, [](char c) { return c == '*' || c == '`'; });
    std::istringstream words(line.substr(std::min(line.find_first_not_of("-> \t"), line.size())));
    std::string mark;
    std::string id;
    if (!(words >> mark >> id) || strcasecmp(mark.c_str(), "rule:") != 0) continue;
    const auto found =
        std::ranges::find_if(decisions, [&](const Decision& each) { return each.id == id || each.id + "." == id; });
    if (found != decisions.end()) return &*found;
  }
  return nullptr;
}

}  // namespace assay
