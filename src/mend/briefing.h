#pragma once

#include <map>
#include <string>

#include "mend/task.h"

namespace assay {

// The files that show a finding to a worker, by their paths under a folder that is named after its fault. Those in
// `regression/` are its regression test or benchmark entry. A gap also gets `profile.txt`. They name the subject's own
// files from the top of `tree`, which is the copy that it runs from.
std::map<std::string, std::string> briefing_files(const Casebook& book, const std::string& finding,
                                                  const Subject& subject, const std::filesystem::path& tree);

}  // namespace assay
