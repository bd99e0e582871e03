#include "subject/releases.h"

#include <cstring>

#include "base/error.h"
#include "base/json.h"
#include "base/lists.h"
#include "host/commands.h"

namespace assay {
namespace {

// A key for `strverscmp`. It drops the local part, and makes sure that 2.0rc1 comes before 2.0, and that
// before 2.0.post1 and 2.0.1.
std::string sortable(std::string version) {
  version.resize(std::min(version.find('+'), version.size()));
  const std::size_t end = version.find_last_not_of('.', version.find_first_not_of("0123456789.") - 1) + 1;
  const std::string suffix = version.substr(end);
  return version.substr(0, end) + (suffix.empty() || suffix.starts_with(".post") ? "#" : "!") + suffix;
}

}  // namespace

int compare_versions(const std::string& a, const std::string& b) {
  return strverscmp(sortable(a).c_str(), sortable(b).c_str());
}

std::vector<std::string> published_releases(const Entry& entry) {
  const Library& library = entry.library;
  if (library.pypi.empty())
    throw InputError("assay cannot list the releases of {}; give those in between with --versions", entry.name);
  Installer installer("pip", true);
  const std::filesystem::path python = installer.conda_environment("pip", {"python=3.13", "pip>=25.1"}) / "bin/python";
  std::vector<std::string> releases;
  // pip lists only the releases that one version of Python can install.
  for (const char* version : {"3.9", "3.11", "3.13"}) {
    const Finished listing = run_to_end(
        {{python, "-I", "-m", "pip", "index", "versions", "--json", "--python-version", version, "--", library.pypi[0]},
         installer_environment()});
    if (!listing.ending.success)
      throw RunError("cannot list the releases of {}: {}", library.name, last_lines(listing.errors, 1));
    const Json reply = parse_json(listing.output);
    for (const Json& each : as_array(member(reply, "versions"))) add_once(releases, as_text(each));
  }
  return releases;
}

}  // namespace assay
