#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "fault/faults.h"

namespace assay {

// The options that pick some of a record's findings.
struct FindingFilter {
  std::vector<std::string> ids;
  std::string kind;
  std::vector<std::string> states;
  std::vector<std::string> topics;

  std::vector<Option> options(std::vector<Option> more);
  // Throws an InputError for an unknown id, kind or state.
  [[nodiscard]] std::vector<const TrackedFinding*> select(const History& history) const;
};

// Those of these libraries, or all for an empty list. Throws an InputError for a name that the record lacks.
std::vector<const TrackedFinding*> of_owners(std::vector<const TrackedFinding*> findings,
                                             const std::vector<std::string>& owners, const History& history);

// `status`, or `bad_input` if some file of the record could not be read. `failed` takes precedence.
Exit unless_damaged(const History& history, Exit status);

// The record's faults. A note that cannot be followed is named on standard error, and among the history's problems.
std::vector<Fault> faults_with_warnings(History& history);

}  // namespace assay
