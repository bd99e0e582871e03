#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "fault/faults.h"
#include "fault/specimen.h"
#include "record/run.h"

// The subject that a finding was made on. A record must not choose which file is run, so the files of a hunted kernel
// are kept in the cache of the user who hunted it.
namespace assay {

// `host` is the label of the subject whose arrays it takes, or empty for the default. A benchmark has no claim and no
// target.
void remember_kernel(const std::filesystem::path& record, const Run& run, const Subject& kernel,
                     const std::string& host, const KernelClaim& claim = {}, const Target& target = {});

// What the user named on the command line. Each may be empty.
struct SubjectChoice {
  std::string label;
  std::string kernel;
};

struct Finder {
  Subject subject;
  // For a kernel. Its `like` is empty where that is a file which the user never named.
  std::optional<KernelClaim> claim;
  // The dtypes, checks and layouts of the kernel's hunt. It has no dtypes where that is not known.
  Target target;

  // For a kernel, what it takes to vary its cases. The specimen has no case yet.
  [[nodiscard]] Specimen blank_specimen(Lab& lab) const;
};

// The entry of the finding's run if this machine has it, and otherwise the library's own. `keeps_version` says whether
// a release that the run named is kept. Throws an InputError where there is none.
Finder finder_of(const History& history, const TrackedFinding& finding, const SubjectChoice& choice,
                 bool keeps_version = false);

// Each kernel that this user has hunted into the record, with its latest claim, if its files are still there.
std::vector<Finder> hunted_kernels(const History& history);

// The command that exits 0 only once the fault is mended.
std::string done_command(const History& history, const Fault& fault);

}  // namespace assay
