#pragma once

#include <filesystem>
#include <string>

#include "workflow/agent.h"

namespace assay {

// What assay-mend.toml says, with the command line on top. Paths are absolute.
struct MendConfig {
  Agent worker;
  Agent reviewer{.minutes = 20};
  Agent adviser{.minutes = 10};
  // The checks run the worker's code, so they are confined like an agent. They have no command.
  Agent checks{.minutes = 120};
  // For each fault or phase.
  int attempts = 3;
  // For the whole run.
  double minutes = 480;
  // The subject to mend. Empty for the one that each fault was found on.
  std::string subject;
  // A command that each copy of the source needs before it can run. It may be empty.
  std::string build;
  bool makes_branch = false;
  bool needs_different_vendors = false;
  std::filesystem::path profile;
  // Each is empty where there is none.
  std::filesystem::path policy;
  std::filesystem::path file;
};

// Without a name, assay-mend.toml if it is there, or else the defaults. Throws an InputError that names the place.
MendConfig read_mend_config(const std::string& file, const std::filesystem::path& record);

// Throws an InputError unless work can begin with it.
void validate(const MendConfig& config);

}  // namespace assay
