#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace assay {

// One job array. Each task gets a whole node, and runs `command` with its own name as the last argument.
struct JobArray {
  std::vector<std::string> command;
  std::vector<std::string> tasks;
  // For sbatch.
  std::vector<std::string> options;
  // For the script, and each task's output. Every node must see it.
  std::filesystem::path folder;
};

// Returns when the last task has ended, however it did. Throws a RunError if Slurm does not take the job.
void run_on_slurm(const JobArray& array);

}  // namespace assay
