#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "explain/explanation.h"
#include "worker/worker.h"

namespace assay {

// How many samples each call stack got. The outermost function comes first.
using Stacks = std::map<std::vector<std::string>, int>;

// By function, the name of the file that holds it.
using FrameFiles = std::map<std::string, std::string>;

// Samples the worker while it does nothing but repeat the case. Without samples, the profile says why.
SampledProfile sample_profile(const Case& test, Worker& worker, Stacks& stacks);

// The same while it loads a case that it will not finish. The worker's time-out ends that.
SampledProfile sample_loading(const Case& test, Worker& worker, Stacks& stacks);

// From the output of `perf script -F ip,sym,dso`. A frame without a symbol is named after its file.
Stacks read_stacks(std::string_view script, FrameFiles& files);

}  // namespace assay
