#pragma once

#include <map>
#include <string>
#include <vector>

#include "fault/faults.h"
#include "subject/subject.h"

namespace assay {

// What a contributor takes upstream: an issue, stand-alone programs, and files in upstream's formats, by their paths.
struct Export {
  std::map<std::string, std::string> files;
  // What does not fit upstream's formats, and why.
  std::vector<std::string> misfits;
};

// `subjects` write the stand-alone programs. If empty, the finding's own do, and for a gap `upstream_libraries` too.
// Given a `checkout` of the upstream repository, it adds a patch for that.
Export export_finding(const History& history, const Named& named, std::vector<Subject> subjects,
                      const std::filesystem::path& checkout);

}  // namespace assay
