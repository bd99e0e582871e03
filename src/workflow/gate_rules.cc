#include "workflow/gate_rules.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "base/progress.h"
#include "host/commands.h"
#include "host/scratch.h"
#include "report/timings.h"
#include "subject/editable.h"
#include "workflow/imports.h"
#include "workflow/settings.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

constexpr const char* rules_stage = "rules";

std::string nonempty_text(const std::string& text) {
  if (text.find_first_not_of(" \t\r\n/") == std::string::npos) throw InputError("must not be empty");
  return text;
}

RepositoryRules::Forbidden read_forbidden(const Json& table) {
  allow_only_keys(as_object(table), {"from", "to", "names"});
  const auto read_folder = [](const Json& value) { return nonempty_text(as_text(value)); };
  RepositoryRules::Forbidden rule{read_member(table, "from", read_folder), read_member(table, "to", read_folder)};
  rule.names = {(fs::path(rule.to) / "").parent_path().filename()};
  read_names(table, "names", rule.names, nonempty_text);
  if (rule.names.empty() || rule.names[0].find_first_of("*?[") != std::string::npos)
    throw InputError("'names' must say what the code calls {}", rule.to);
  return rule;
}

// An item for each breach, or one that says that there is none.
void add_breaches(const std::string& name, const std::vector<std::string>& breaches, std::vector<GateItem>& items) {
  for (const std::string& each : breaches) items.push_back({rules_stage, name, GateItem::blocked, each});
  if (breaches.empty()) items.push_back({rules_stage, name, GateItem::passed, "the change keeps to it"});
}

std::vector<std::string> new_dependencies(const RepositoryRules::Forbidden& rule, const TreeChange& change) {
  std::vector<std::string> breaches;
  for (const std::string& file : change.files) {
    if (!matches_any({"/" + rule.from}, file) || matches_any({"/" + rule.to}, file)) continue;
    for (const std::string& name : rule.names) {
      const std::set<std::string> old = uses_of(name, file, change.text_before(file));
      for (const std::string& use : uses_of(name, file, change.text_after(file))) {
        if (!old.contains(use)) breaches.push_back(fmt::format("{} now has: {}", file, last_lines(use, 1)));
      }
    }
  }
  return breaches;
}

std::vector<std::string> untested_sources(const RepositoryRules& rules, const TreeChange& change) {
  const auto is_test = [&](const std::string& file) { return matches_any(rules.tests, file); };
  // An empty file, or a test that was removed or cut short, tests nothing new.
  const auto adds_a_test = [&](const std::string& file) {
    const std::string text = change.text_after(file);
    return is_test(file) && text.find_first_not_of(" \t\r\n") != std::string::npos &&
           !change.text_before(file).starts_with(text);
  };
  const auto source = std::ranges::find_if(
      change.files, [&](const std::string& file) { return matches_any(rules.sources, file) && !is_test(file); });
  if (source == change.files.end() || std::ranges::any_of(change.files, adds_a_test)) return {};
  return {fmt::format("{} changed, and no test in {} was added or edited", *source, fmt::join(rules.tests, ", "))};
}

bool claims_speed(std::string line) {
  constexpr std::array phrases{"faster",   "quicker",   "speedup", "speed-up",
                               "speed up", "speeds up", "sped up", "as fast"};
  std::ranges::transform(line, line.begin(), [](unsigned char c) { return std::tolower(c); });
  return std::ranges::any_of(phrases, [&](const char* phrase) { return line.find(phrase) != std::string::npos; });
}

// `mlp/width4` is not named by `mlp/width48`.
bool names_workload(const std::string& line, const std::string& workload) {
  for (std::size_t at = line.find(workload); at != std::string::npos; at = line.find(workload, at + 1)) {
    const unsigned char next = line[at + workload.size()];
    if (std::isalnum(next) == 0 && next != '_') return true;
  }
  return false;
}

}  // namespace

RepositoryRules read_rules(const Json& document) {
  RepositoryRules rules;
  const std::vector<std::string> keys{"protected", "forbid", "sources", "tests", "speed_claims", "commands", "minutes"};
  read_section(document, "rules", keys, [&](const Json& table) {
    read_names(table, "protected", rules.protected_paths, nonempty_text);
    read_names(table, "sources", rules.sources, nonempty_text);
    read_names(table, "tests", rules.tests, nonempty_text);
    read_setting(table, "forbid", rules.forbidden,
                 [](const Json& list) { return mapped(as_array(list), read_forbidden); });
    read_setting(table, "speed_claims", rules.checks_speed_claims, as_flag);
    read_minutes(table, "minutes", rules.minutes);
    read_setting(table, "commands", rules.commands, [](const Json& commands) {
      return mapped(as_object(commands).items(), [](const auto& each) {
        return std::pair(each.key(), within(each.key(), [&] { return nonempty_text(as_text(each.value())); }));
      });
    });
    if (!rules.sources.empty() && rules.tests.empty()) throw InputError("'sources' needs 'tests'");
  });
  return rules;
}

std::vector<std::string> sentences_of(const RepositoryRules& rules) {
  std::vector<std::string> sentences;
  if (!rules.protected_paths.empty())
    sentences.push_back(fmt::format("These paths must not change: {}", fmt::join(rules.protected_paths, ", ")));
  for (const auto& each : rules.forbidden)
    sentences.push_back(fmt::format("{} must not depend on {}", each.from, each.to));
  if (!rules.sources.empty()) {
    sentences.push_back(
        fmt::format("A change to {} needs a test in {}", fmt::join(rules.sources, ", "), fmt::join(rules.tests, ", ")));
  }
  return sentences;
}

std::vector<GateItem> change_items(const RepositoryRules& rules, const TreeChange& change) {
  std::vector<GateItem> items;
  std::vector<std::string> touched;
  for (const std::string& file : change.files) {
    if (matches_any(rules.protected_paths, file)) touched.push_back(file + " is protected, and was changed");
  }
  if (!rules.protected_paths.empty()) add_breaches("protected paths", touched, items);
  for (const RepositoryRules::Forbidden& each : rules.forbidden)
    add_breaches(fmt::format("{} must not depend on {}", each.from, each.to), new_dependencies(each, change), items);
  if (!rules.sources.empty()) add_breaches("a test for each change", untested_sources(rules, change), items);
  return items;
}

GateItem command_item(const std::string& stage, const std::string& name, const std::string& command,
                      const fs::path& folder, double minutes) {
  constexpr int lines_shown = 20;
  tell("assay: running {}\n", last_lines(name, 1));
  const Finished finished = run_for(shell_command("exec 2>&1\n" + command, user_environment(), folder), 60 * minutes);
  if (finished.ending.success) return {stage, name, GateItem::passed, "it passes"};
  const std::string end = last_lines(finished.output + finished.errors, lines_shown);
  return {stage, name, GateItem::blocked,
          fit_for_record(fmt::format("it {}{}{}", finished.ending.description, end.empty() ? "" : ":\n", end))};
}

std::vector<GateItem> command_items(const RepositoryRules& rules, const fs::path& base, const fs::path& head) {
  return mapped(rules.commands, [&](const auto& each) {
    GateItem item = command_item(rules_stage, each.first, each.second, head, rules.minutes);
    if (item.outcome == GateItem::blocked &&
        command_item(rules_stage, each.first + " on the base", each.second, base, rules.minutes).outcome ==
            item.outcome)
      item = {rules_stage, item.name, GateItem::unverified, "it fails on the base too; " + item.detail};
    return item;
  });
}

std::vector<GateItem> speed_claim_items(const std::string& description, const std::vector<Measurement>& measurements,
                                        bool is_proven) {
  std::vector<GateItem> items;
  std::istringstream lines(description);
  for (std::string line; std::getline(lines, line);) {
    if (!claims_speed(line)) continue;
    // A workload that was timed again counts with its last measurement.
    std::map<std::string, Comparison> named;
    for (const Measurement& each : measurements) {
      if (names_workload(line, each.workload)) named[each.workload] = compare(each, 0, 1);
    }
    const std::string name = "the claim '" + last_lines(line, 1) + "'";
    if (named.empty() && !is_proven)
      items.push_back(
          {rules_stage, name, GateItem::blocked, "it claims speed, and names no workload that the gate times"});
    for (const auto& [workload, each] : named) {
      const bool holds = each.verdict == Speed::faster && each.is_confirmed();
      items.push_back({rules_stage, name, holds ? GateItem::passed : GateItem::blocked,
                       fmt::format("{} is {}: {}", workload, verdict_text(each),
                                   each.ratio ? interval_text(*each.ratio) + " times the base's time" : each.reason)});
    }
  }
  return items;
}

std::vector<GateItem> rule_items(const RepositoryRules& rules, const Subject& base, const Subject& head) {
  if (!rules.needs_trees()) return {};
  if (is_published(base) != is_published(head)) {
    return {{rules_stage, "the change", GateItem::unverified,
             "a release and a source tree have different layouts; give the base as a tree or a commit too"}};
  }
  const ScratchFolder scratch;
  copy_source(base, scratch.path() / "base");
  copy_source(head, scratch.path() / "head");
  const TreeChange change = change_between(scratch.path() / "base", scratch.path() / "head");
  std::vector<GateItem> items = change_items(rules, change);
  // A working tree has the history and the builds that the commands may need.
  const auto folder_of = [](const Subject& subject, const fs::path& copy) {
    return own_tree(subject).empty() || !subject.entry->patches.empty() ? copy : own_tree(subject);
  };
  std::ranges::move(command_items(rules, folder_of(base, change.base), folder_of(head, change.head)),
                    std::back_inserter(items));
  return items;
}

}  // namespace assay
