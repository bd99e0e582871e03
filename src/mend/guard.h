#pragma once

#include <string>
#include <vector>

#include "record/run_data.h"
#include "subject/function_name.h"
#include "workflow/tree_change.h"

namespace assay {

// What a patch's proof rests on. All paths are relative to the top of the tree.
struct Guarded {
  // Files and folders, such as the record and the policy.
  std::vector<std::string> paths;
  // The functions that define what is right, or that make inputs.
  std::vector<FunctionName> definitions;
  // The files of the kernels under test, which may change wherever they lie.
  std::vector<std::string> kernels;
  // Patterns for tests, besides the usual ones.
  std::vector<std::string> tests;
};

// A blocking item for each file in which the change touches the checks instead of the code, or else one that passes.
std::vector<GateItem> guard_items(const TreeChange& change, const Guarded& guarded);

}  // namespace assay
