#pragma once

#include <string>
#include <vector>

#include "mend/task.h"

namespace assay {

// All that a proof needs. `mend` hands it to another process as a file, so every path is absolute.
struct ProofJob {
  Task task;
  // A copy of the subject's source, which is only read, and the `own_tree` that it came from.
  std::string source;
  std::string top;
  // A folder for the proof's own copies. To use it again saves building.
  std::string scratch;
  // The diff to prove, and what its author says of it.
  std::string patch;
  std::string description;
  std::string policy;
  std::string build;
  // Further files that the checks rest on, and that a patch must leave alone.
  std::vector<std::string> guarded;
  // Whether to stop before the gate and the repository's commands.
  bool is_quick = false;
  // If set, there is no patch. The job only shows that the conditions fail, and writes the worker's files here.
  std::string briefing;
  // The record that gets the proof's run.
  std::string output;
};

void fields(auto& io, MaybeConst<ProofJob> auto& job) {
  keys(io, "task", job.task, "source", job.source, "top", job.top, "scratch", job.scratch, "patch", job.patch,
       "description", job.description, "policy", job.policy, "build", job.build, "guarded", job.guarded, "quick",
       job.is_quick, "briefing", job.briefing, "output", job.output);
}

// The stages of a proof that the gate does not have.
namespace stage {
constexpr const char* guard = "guard";
constexpr const char* build = "build";
constexpr const char* before = "before";
constexpr const char* after = "after";
constexpr const char* speed = "speed";
// The proof itself did not finish.
constexpr const char* checks = "checks";
}  // namespace stage

}  // namespace assay
