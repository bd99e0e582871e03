#pragma once

#include <string>
#include <vector>

#include "fault/faults.h"
#include "report/tables.h"

namespace assay {

// What an export holds besides its issue. Each is empty where there is none.
struct Reproduction {
  std::string commands;
  std::string program;
  // Whether the program fails for as long as the fault is there.
  bool is_test = false;
  Table times;
  std::vector<std::string> patches;
};

// The issue.md of an export.
std::string issue_markdown(const History& history, const Named& named, const Reproduction& steps);

}  // namespace assay
