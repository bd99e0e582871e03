#pragma once

#include "cli/command.h"
#include "subject/device.h"

namespace assay {

// Rewrites the parsed options that name subjects, so that those run on the device.
void place_subjects(const std::vector<Option>& options, Device device);

}  // namespace assay
