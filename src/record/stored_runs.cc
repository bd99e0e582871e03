#include "record/stored_runs.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "record/run.h"

namespace assay {
namespace fs = std::filesystem;

std::vector<fs::path> run_folders(const fs::path& record) {
  std::error_code error;
  std::vector<fs::path> folders;
  for (const fs::directory_entry& each : fs::directory_iterator(record / "runs", error)) {
    if (each.is_directory() && !each.path().filename().string().starts_with('.')) folders.push_back(each.path());
  }
  if (error) throw InputError("there is no record in {}: {}; --record names it", record.string(), error.message());
  std::ranges::sort(folders);
  return folders;
}

Json read_run(const fs::path& folder) {
  const fs::path file = folder / "run.json";
  std::string text = read_file(file);
  return within(file.string(), [&] {
    Json run = parse_json(text);
    if (const auto found = as_integer(member(run, "assay_run")); found != run_format)
      throw InputError("is in format {}, and this assay reads format {}", found, run_format);
    // Git may change the line's ending.
    text.erase(text.find_last_not_of("\r\n") + 1);
    if (!folder.filename().string().ends_with(content_hash(text + "\n").substr(0, run_hash_digits)))
      throw InputError("was changed after it was written: its hash is not the one in its folder's name");
    return run;
  });
}

}  // namespace assay
