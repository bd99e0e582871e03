#pragma once

#include "oracle/builtin.h"
#include "record/run.h"
#include "record/waivers.h"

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

// Hunts the subject of the one worker, which must be the first of `run`, and adds all to that.
void hunt_library(const std::vector<const Op*>& ops, const Breadth& breadth, std::vector<Worker> workers,
                  const HuntOptions& options, const Waivers& waivers, Run& run);

// The whole job: the built-in cases on the subject and its rivals, a hunt, timings against each rival with their
// growth, the causes of the largest gaps, and experiments on the subject's worst findings. With ops, it is the first of
// these alone. It keeps `run` in the record, and returns its folder.
std::filesystem::path verify(const Subject& subject, const std::vector<Subject>& rivals, const VerifyOptions& options,
                             const std::filesystem::path& record, Run& run);

}  // namespace assay
