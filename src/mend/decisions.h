#pragma once

#include <filesystem>
#include <string>
#include <vector>

// The profile: the maintainer's rules, from which questions of design are answered.
namespace assay {

struct Decision {
  std::string id;
  std::string rule;
  // The case in which it was first decided.
  std::string precedent;
  // The ops, suites, workloads and fault ids that it is about. Empty for all.
  std::vector<std::string> about;
  // Whether nothing that it is about may be worked on.
  bool is_hold = false;

  [[nodiscard]] bool applies_to(const std::vector<std::string>& topics) const;
};

// Empty if the file is not there. Throws an InputError that names the place.
std::vector<Decision> read_decisions(const std::filesystem::path& profile);

// Adds a rule at the end of the file, unless it has the same one already, and returns its id.
std::string add_decision(const std::filesystem::path& profile, const std::string& rule, const std::string& precedent);

// The first of them that a line "rule: ID" of the text names. Null if there is none.
const Decision* cited_decision(const std::string& text, const std::vector<Decision>& decisions);

}  // namespace assay
