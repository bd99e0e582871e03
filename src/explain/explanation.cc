#include "explain/explanation.h"

#include <algorithm>

#include "base/error.h"

namespace assay {

void require_shared_rounds(const Explanation& explanation) {
  if (explanation.overrun) return;
  const Experiment* whole = explanation.find(experiment::whole);
  if (whole == nullptr || std::ssize(whole->seconds[0]) < fewest_restarts)
    throw InputError("the experiment '{}' needs {} restarts", experiment::whole, fewest_restarts);
  const auto is_paired = [&](const Times& times) {
    return std::ranges::equal(times, whole->seconds[0],
                              [](const auto& a, const auto& b) { return a.size() == b.size() && !a.empty(); });
  };
  for (const Experiment& each : explanation.experiments) {
    if ((each.problem.empty() || &each == whole) && !std::ranges::all_of(each.seconds, is_paired))
      throw InputError("the samples of '{}' are not paired", each.name);
  }
}

const Experiment* Explanation::find(const std::string& name) const {
  const auto found = std::ranges::find(experiments, name, &Experiment::name);
  return found == experiments.end() ? nullptr : &*found;
}

Interval Explanation::ratio() const {
  if (overrun) return geometric_interval({overrun->least / baseline_amount});
  const Both<Times>& seconds = find(experiment::whole)->seconds;
  return ratio_interval(seconds[0], seconds[1]);
}

}  // namespace assay
