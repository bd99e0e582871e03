#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "host/scratch.h"
#include "subject/patch.h"
#include "subject/subject.h"

namespace assay {

// A snapshot of a subject's source, and the copies of it that agents get. The user's own tree is only read.
class Workbench {
 public:
  // The patches are those of earlier phases. The snapshot lacks the runs and the work of `record`.
  Workbench(const Subject& subject, const std::filesystem::path& record, std::vector<Patch> patches);

  // The snapshot, without those patches, and the `own_tree` that it is of.
  [[nodiscard]] std::filesystem::path source() const { return scratch_.path() / "source"; }
  [[nodiscard]] const std::filesystem::path& top() const { return top_; }

  // A hash of the snapshot as it is now.
  [[nodiscard]] std::string fingerprint() const;

  // A path in the scratch folder that nothing has had before.
  std::filesystem::path new_path(const std::string& name);

  // Fills the folder with the patched snapshot, as the one commit of a repository of its own.
  void check_out(const std::filesystem::path& tree);

  // How a tree from `check_out` now differs, as a diff. It trusts nothing in that tree's own repository.
  std::string diff_of(const std::filesystem::path& tree);

 private:
  void fill(const std::filesystem::path& tree) const;

  ScratchFolder scratch_;
  std::filesystem::path top_;
  std::vector<Patch> patches_;
  int paths_ = 0;
};

// What git prints, without the user's settings and hooks. Throws a RunError where it fails.
std::string plain_git(const std::filesystem::path& folder, std::vector<std::string> arguments,
                      const Environment& more = {});

}  // namespace assay
