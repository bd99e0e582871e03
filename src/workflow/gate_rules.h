#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/json_fwd.h"
#include "record/run_data.h"
#include "workflow/tree_change.h"

// The gate's stage `rules`: what a repository asks of the text of a change.
namespace assay {

struct RepositoryRules {
  struct Forbidden {
    std::string from;
    std::string to;
    // What the code calls the folder `to`.
    std::vector<std::string> names;
  };

  // The lists of paths are patterns for `matches_any`.
  std::vector<std::string> protected_paths;
  std::vector<Forbidden> forbidden;
  // A change to one of the first needs a change to one of the second.
  std::vector<std::string> sources;
  std::vector<std::string> tests;
  bool checks_speed_claims = false;
  // Each has a name, and a command for the shell.
  std::vector<std::pair<std::string, std::string>> commands;
  double minutes = 30;

  [[nodiscard]] bool needs_trees() const {
    return protected_paths.size() + forbidden.size() + sources.size() + commands.size() > 0;
  }
};

// From a policy's table [rules].
RepositoryRules read_rules(const Json& document);

// A sentence for each rule, without the commands.
std::vector<std::string> sentences_of(const RepositoryRules& rules);

// The rules on paths, dependencies and tests.
std::vector<GateItem> change_items(const RepositoryRules& rules, const TreeChange& change);

// Whether the command passes in that folder, as an item of that stage.
GateItem command_item(const std::string& stage, const std::string& name, const std::string& command,
                      const std::filesystem::path& folder, double minutes);

// The repository's own commands. One that fails in both folders is unverified, since it could hide a new failure.
std::vector<GateItem> command_items(const RepositoryRules& rules, const std::filesystem::path& base,
                                    const std::filesystem::path& head);

// Each line of the description that claims speed must name a workload that is faster on the first subject of its
// measurements than on the second. One that names none passes only if a speed-up `is_proven` otherwise.
std::vector<GateItem> speed_claim_items(const std::string& description, const std::vector<Measurement>& measurements,
                                        bool is_proven = false);

// All but the claims of speed, on the sources of two subjects.
std::vector<GateItem> rule_items(const RepositoryRules& rules, const Subject& base, const Subject& head);

}  // namespace assay
