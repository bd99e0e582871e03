#pragma once

#include <filesystem>
#include <string>

#include "host/process.h"
#include "subject/subject.h"

namespace assay {

// How to start an installed subject's worker, and what the worker cannot know about itself.
struct Launch {
  // The command that starts the worker. The caller adds `--threads N`.
  Invocation invocation;
  std::string worker_build;
  std::string commit;
  bool dirty = false;
  // The name and version of a BLAS that assay linked it with. Empty where the worker knows its own.
  std::string blas;
  // The variables that must hold the number of threads when it starts.
  std::vector<std::string> thread_variables;
  // The folder in which this build may keep the code that it compiles for a timing.
  std::filesystem::path timed_compile_cache;
};

// Installs whatever is missing, or throws a RunError. The first answer holds for the rest of the run, so that a
// branch that moves or a tree that is edited meanwhile cannot mix two builds in one record.
Launch install(const Subject& subject);

// Whether `install` would find everything in place. It fetches and writes nothing.
bool is_installed(const Subject& subject);

}  // namespace assay
