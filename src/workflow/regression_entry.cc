#include "workflow/regression_entry.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "program/case_bundle.h"
#include "workflow/rerun.h"

namespace assay {
namespace fs = std::filesystem;

std::map<std::string, std::string> regression_entry(const History& history, const TrackedFinding& gap) {
  const std::string tensor_file = gap.id() + ".safetensors";
  const CaseBundle bundle = bundle_of(workload_of(history, gap).test, tensor_file);
  std::map<std::string, std::string> files{{gap.id() + ".json", json_text(bundle.json) + "\n"}};
  if (!bundle.large.empty()) files[tensor_file] = safetensors_bytes(bundle.large);
  return files;
}

std::vector<std::string> regression_entries(const fs::path& folder) {
  if (!fs::is_directory(folder)) throw InputError("{} is not a folder", folder.string());
  std::vector<std::string> files;
  for (const fs::path& file : fs::directory_iterator(folder)) {
    if (extension_of(file) == ".json") files.push_back(file);
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace assay
