#pragma once

#include "record/run.h"

namespace assay {

struct VerifyOptions {
  bool quick = false;
  // Empty for every op of the table.
  std::vector<std::string> ops;
  std::uint64_t seed = 0;
};

// Grades the subject and its rivals on the built-in cases, then times it against each of them, explains its
// largest gaps, and adds all to `run`.
void verify(const Subject& subject, const std::vector<Subject>& rivals, const VerifyOptions& options, Run& run);

}  // namespace assay
