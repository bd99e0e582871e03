#include "workflow/slurm.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <regex>

#include "base/error.h"
#include "base/files.h"
#include "base/progress.h"
#include "host/process.h"
#include "report/escape.h"

namespace assay {
namespace {

std::string shell_words(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += " " + shell_word(word);
  return text;
}

}  // namespace

void run_on_slurm(const JobArray& array) {
  Environment environment = user_environment();
  if (!find_program("sbatch", environment)) throw RunError("--slurm needs sbatch on PATH");
  const std::filesystem::path folder = std::filesystem::absolute(array.folder);
  // The script and the logs name folders and nodes.
  write_file(folder / ".gitignore", "*\n");
  write_file(folder / "job.sh",
             fmt::format(
                 "#!/usr/bin/env bash\ncd{} || exit 3\ntasks=({} )\nexec{} \"${{tasks[SLURM_ARRAY_TASK_ID]}}\"\n",
                 shell_words({std::filesystem::current_path()}), shell_words(array.tasks), shell_words(array.command)));
  // Slurm expands % anywhere in the path of an output.
  const std::string output_folder = std::regex_replace(folder.string(), std::regex("%"), "%%");
  // Of two equal options the later one counts.
  Invocation sbatch{{"sbatch", "--job-name=assay"}, std::move(environment), folder};
  sbatch.arguments.insert(sbatch.arguments.end(), array.options.begin(), array.options.end());
  sbatch.arguments.insert(sbatch.arguments.end(), {"--parsable", "--wait", "--nodes=1", "--ntasks=1", "--exclusive",
                                                   "--no-requeue", "--output=" + output_folder + "/%A_%a.log",
                                                   fmt::format("--array=0-{}", array.tasks.size() - 1), "job.sh"});
  tell("assay: waiting for {} tasks on Slurm; their output goes to {}\n", array.tasks.size(), array.folder.string());
  const Descriptor output = memory_file();
  Process process(sbatch, {output.get(), STDERR_FILENO});
  while (!process.wait(-1)) {
  }
  // Its exit status is that of the tasks, and it prints a job's number only if it made one.
  if (lseek(output.get(), 0, SEEK_END) == 0) throw RunError("Slurm did not take the job");
}

}  // namespace assay
