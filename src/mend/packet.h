#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "mend/decisions.h"
#include "mend/state.h"
#include "mend/task.h"
#include "workflow/gate_rules.h"

// The Markdown that agents and maintainers read about a task.
namespace assay {

struct Brief {
  const Task* task = nullptr;
  const Casebook* book = nullptr;
  RepositoryRules rules;
  // Those that apply to the task.
  std::vector<Decision> decisions;
  // The folder of its `briefing_files`.
  std::filesystem::path files;
};

// What came of a worker's turn.
struct Proposal {
  std::string diff;
  std::string note;
  GateResult proof;
};

// `inbox` has a copy of the brief's files, and the last patch if there is one.
std::string worker_packet(const Brief& brief, const MendState& state, const std::filesystem::path& inbox,
                          const std::filesystem::path& tree);
std::string adviser_packet(const Brief& brief, const std::string& question);
std::string reviewer_packet(const Brief& brief, const MendState& state, const Proposal& proposal);
std::string pull_request_text(const Brief& brief, const MendState& state, const Proposal& proposal,
                              const Authorship& authorship);

}  // namespace assay
