#pragma once

#include <string>
#include <vector>

#include "fault/history.h"
#include "record/run.h"

namespace assay {

struct BisectOptions {
  std::string good;
  std::string bad;
  // The releases in between. Empty to ask a registry.
  std::vector<std::string> versions;
  std::uint64_t seed = 0;
};

struct BisectResult {
  // Whether the good version is the newer one.
  bool is_fix = false;
  // The versions that may have brought the change, in order. There is one, unless some were skipped.
  std::vector<std::string> suspects;
  // The version before it, where there is one suspect.
  std::string before;
};

// Tries the finding on versions of the subject, and adds the steps to `run`. A gap is timed against the good version.
// It stops after the two ends, without suspects, if they are not good and bad.
BisectResult bisect(const History& history, const TrackedFinding& finding, const Subject& subject,
                    const BisectOptions& options, Run& run);

}  // namespace assay
