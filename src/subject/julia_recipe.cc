#include "base/hash.h"
#include "base/installation.h"
#include "host/commands.h"
#include "subject/recipes.h"
#include "subject/source_tree.h"

namespace assay {

Launch install_julia_worker(const Entry& entry, Installer& installer) {
  const std::filesystem::path worker = installation().resources / "workers" / entry.library.name;
  const std::filesystem::path prefix = installer.conda_environment(entry.library.name, conda_packages(entry));
  const Invocation julia{{prefix / "bin" / "julia", "--startup-file=no", worker / "worker.jl"},
                         environment_of(entry, bare_environment())};
  return {.invocation = activated(prefix, julia),
          .worker_build = content_hash(source_hash(worker) + settings_key(entry)),
          .thread_variables = {"OPENBLAS_NUM_THREADS"}};
}

}  // namespace assay
