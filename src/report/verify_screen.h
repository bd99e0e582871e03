#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "fault/faults.h"

namespace assay {

// One run of `verify`, whose first subject is the one that it was asked about.
struct Verification {
  const RunData* run = nullptr;
  std::filesystem::path folder;
  // The faults with a finding in that run, worst first.
  std::vector<const Fault*> faults;
  bool is_quick = false;
  // Whether it was asked for some ops alone.
  bool is_partial = false;
};

// The screen with which `verify` ends: the verdict, the worst faults, the largest gaps, and what was not checked.
std::string verify_screen(const Verification& verification, bool has_colour);

}  // namespace assay
