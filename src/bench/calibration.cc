#include "bench/calibration.h"

#include <algorithm>

#include "base/json.h"

namespace assay {
namespace {

double ninth_decile(std::vector<double> values) {
  std::ranges::sort(values);
  return values.empty() ? 0 : values[(9 * values.size() - 1) / 10];
}

}  // namespace

std::vector<Subject> calibrating_subjects(const Subject& subject, BenchOptions& options) {
  std::vector<Subject> subjects(3, subject);
  subjects[0].label += " + 10%";
  options.handicapped = {0};
  options.effort.confirming_restarts = 0;
  return subjects;
}

Calibration calibration_of(const std::vector<Comparison>& comparisons, const std::string& label) {
  Calibration found;
  std::vector<double> least_slowdowns;
  for (const Comparison& each : comparisons) {
    if (!each.ratio || each.baseline.label != label) continue;
    if (each.subject.label != label) {
      ++found.planted;
      found.planted_caught += each.verdict == Speed::slower ? 1 : 0;
      continue;
    }
    ++found.comparisons;
    found.false_gaps += is_gap(each.verdict) ? 1 : 0;
    found.on_par += each.verdict == Speed::on_par ? 1 : 0;
    found.covering_one += each.ratio->low <= 1 && each.ratio->high >= 1 ? 1 : 0;
    // A ratio that came out above 1 by luck gets no credit for it.
    least_slowdowns.push_back(std::max(each.ratio->estimate, 1.0) / each.ratio->low - 1);
  }
  found.resolution = ninth_decile(least_slowdowns);
  return found;
}

Json calibration_json(const Calibration& calibration) {
  return {{"comparisons", calibration.comparisons}, {"false_gaps", calibration.false_gaps},
          {"on_par", calibration.on_par},           {"covering_one", calibration.covering_one},
          {"planted", calibration.planted},         {"planted_caught", calibration.planted_caught},
          {"resolution", calibration.resolution}};
}

}  // namespace assay
