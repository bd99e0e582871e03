#include "workflow/anomaly.h"

#include <fmt/format.h>

#include <algorithm>

#include "bench/control.h"
#include "report/timings.h"
#include "workflow/gaps.h"

namespace assay {

std::string anomaly_in(const Benchmark& benchmark, double most_drift) {
  for (const Measurement& measurement : benchmark.measurements) {
    for (std::size_t i = 0; i < measurement.series.size(); ++i) {
      const Series& series = measurement.series[i];
      const std::string problem = standing_of(measurement, i).problem;
      // A library may lack an op, and a machine the memory. A time-out is a finding.
      if (!problem.empty() && series.status != Answer::unsupported && series.obstacle.empty() && !series.overrun)
        return fmt::format("{} on {}: {}", series.subject, measurement.workload, problem);
    }
  }
  if (std::ranges::none_of(comparisons_in(benchmark), [](const Comparison& each) { return each.ratio.has_value(); }))
    return "nothing could be timed";
  const std::optional<Control> control = control_of(benchmark.measurements);
  // This stop is never confirmed or retried, so the whole interval must lie beyond the limit, not just the estimate.
  if (control && (control->ratio.low > most_drift || control->ratio.high < 1 / most_drift)) {
    return fmt::format(
        "the machine changed: the control took {} times as long after a workload as before it, and 'drift' allows {}",
        interval_text(control->ratio), most_drift);
  }
  return {};
}

}  // namespace assay
