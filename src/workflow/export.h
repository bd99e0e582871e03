#pragma once

#include <map>
#include <string>
#include <vector>

#include "report/history.h"
#include "subject/subject.h"

namespace assay {

// What a contributor takes upstream. docs/findings.md lists the files.
struct Export {
  std::map<std::string, std::string> files;
  // What does not fit upstream's formats, and why.
  std::vector<std::string> misfits;
};

// `subjects` write the programs. Without any, the finding's own do, and for a gap tenferro, PyTorch and JAX as well.
Export export_finding(const History& history, const TrackedFinding& finding, std::vector<Subject> subjects);

}  // namespace assay
