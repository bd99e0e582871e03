#pragma once

#include <string>
#include <vector>

#include "worker/worker.h"
#include "workflow/upstream_patch.h"

namespace assay {

// Adds exported oracles to a checkout of tensor-ad-oracles, with what its checks need to take them.
class OraclePatch {
 public:
  explicit OraclePatch(const std::filesystem::path& checkout);

  // Takes a line of `oracle export`. Throws an InputError if upstream's replay, which runs PyTorch, would reject it.
  void add(const std::string& line);

  // As "OP/FAMILY".
  [[nodiscard]] const std::vector<std::string>& families() const { return families_; }
  std::string diff() &&;

 private:
  UpstreamPatch patch_;
  Worker replayer_;
  std::vector<std::string> families_;
};

}  // namespace assay
