#include "workflow/dashboard.h"

#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/installation.h"
#include "base/lists.h"
#include "bench/workload.h"
#include "record/anonymous.h"
#include "report/site.h"
#include "subject/entry.h"
#include "subject/installer.h"
#include "workflow/ledger.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

constexpr const char* marker = ".assay-site";

fs::path charting_library() {
  Installer installer("Plotly", true);
  return installer.conda_environment("plotly", {"plotly=7.1.0", "python=3.13"}) /
         "lib/python3.13/site-packages/plotly/package_data/plotly.min.js";
}

// Those of the user's subjects, those that `mend` accepted, and any in the record's folder patches/.
PatchesByFinding known_patches(const fs::path& record) {
  std::set<fs::path> files;
  for (const Subject& subject : known_subjects()) {
    for (const Patch& patch : subject.entry->patches) files.insert(fs::weakly_canonical(patch.file));
  }
  std::error_code absent;
  for (const char* folder : {"patches", "mending"}) {
    for (const fs::directory_entry& each : fs::recursive_directory_iterator(record / folder, absent)) {
      const fs::path& file = each.path();
      if (file.extension() == ".patch" && file.filename() != "change.patch" && !each.is_symlink())
        files.insert(fs::weakly_canonical(file));
    }
  }
  PatchesByFinding patches;
  for (const fs::path& file : files) {
    for (const std::string& id : fs::is_regular_file(file) ? claims_of({file}) : std::vector<std::string>())
      patches.emplace(id, file);
  }
  return patches;
}

}  // namespace

int write_dashboard(const History& history, const fs::path& folder) {
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder)) && !fs::exists(folder / marker))
    throw InputError("{} holds something other than a site of assay's; --output names another folder", folder.string());
  const fs::path resources = installation().resources / "dashboard";
  write_file(folder / marker, "");
  for (const fs::path& file : {charting_library(), resources / "site.js", resources / "site.css"})
    write_output(folder / file.filename(), read_file(file));
  std::vector<std::string> workloads = mapped(list_workloads("all", false), &TracedName::name);

  std::set<fs::path> pages;
  render_site(history, workloads, known_patches(history.record), [&](const std::string& file, const std::string& html) {
    write_output(*pages.insert(folder / file).first, anonymous(html));
  });
  for (const fs::directory_entry& each : fs::directory_iterator(folder)) {
    const std::string name = each.path().filename();
    constexpr std::array kinds{"entry-", "fault-", "finding-", "library-", "op-"};
    const bool is_ours = std::ranges::any_of(kinds, [&](const char* kind) { return name.starts_with(kind); });
    if (is_ours && !pages.contains(each.path())) fs::remove(each);
  }
  return static_cast<int>(std::ranges::count(pages, ".html", &fs::path::extension));
}

}  // namespace assay
