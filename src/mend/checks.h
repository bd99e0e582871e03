#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "mend/config.h"
#include "mend/job.h"
#include "mend/workbench.h"

namespace assay {

struct CheckedPatch {
  GateResult gate;
  // The folder of the proof's run, in the workbench. Empty where it left none.
  std::filesystem::path run;

  // A line for each item that keeps it from passing.
  [[nodiscard]] std::vector<std::string> reasons() const;
};

// Runs proofs in a process of their own. They run the worker's code, so they get no more authority than it had.
class Checks {
 public:
  Checks(const MendConfig& config, const Task& task, const Subject& subject, const std::filesystem::path& record,
         std::vector<std::string> guarded, Workbench& bench);

  // Shows that the task's conditions fail as the source stands, and writes the worker's files to `folder`.
  CheckedPatch brief(const std::filesystem::path& folder, double seconds);

  CheckedPatch check(const std::string& diff, const std::string& description, bool is_quick, double seconds);

 private:
  CheckedPatch run(ProofJob job, bool is_confined, double seconds);

  const MendConfig* config_;
  std::filesystem::path record_;
  Workbench* bench_;
  ProofJob job_;
  // What the subject needs from outside the cache.
  std::vector<std::filesystem::path> needed_;
};

}  // namespace assay
