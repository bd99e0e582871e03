#pragma once

#include <functional>
#include <optional>
#include <string>

namespace assay {

// The seconds of `calls` calls on one set of new values, which are the usual inputs times `factor`. One factor keeps
// their signs and their order, and so a kernel's branches. Nothing if the kernel does not take them.
using TimeOnNewInputs = std::function<std::optional<double>(double factor, int calls)>;

// A benchmark repeats one call, so a kernel that looks its result up would win it with right answers. This says why
// such a kernel gets no ratio, and is empty for any other.
std::string reuse_of_results(const TimeOnNewInputs& time);

}  // namespace assay
