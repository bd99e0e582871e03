#pragma once

#include "oracle/builtin.h"
#include "record/run.h"

namespace assay {

struct VerifyOptions {
  bool quick = false;
  // Empty for every op of the table.
  std::vector<std::string> ops;
  std::uint64_t seed = 0;
};

Breadth breadth_of(bool quick);

// Grades the subjects on the built-in cases of the ops, and adds all to `run`.
void check_builtins(const std::vector<const Op*>& ops, const std::vector<Subject>& subjects, const Breadth& breadth,
                    std::uint64_t seed, Run& run);

// Grades the subject and its rivals on the built-in cases, then times it against each of them, explains its
// largest gaps, and adds all to `run`.
void verify(const Subject& subject, const std::vector<Subject>& rivals, const VerifyOptions& options, Run& run);

}  // namespace assay
