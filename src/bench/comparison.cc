#include "bench/comparison.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/json.h"
#include "bench/validity.h"

namespace assay {
namespace {

Times times_of(const Series& series) {
  Times times(series.restarts.size());
  std::ranges::transform(series.restarts, times.begin(), &Samples::seconds);
  return times;
}

template <class Figure>
double median_over_restarts(const Series& series, Figure figure) {
  std::vector<double> figures(series.restarts.size());
  std::ranges::transform(series.restarts, figures.begin(), figure);
  return median(figures);
}

bool are_paired(const Times& a, const Times& b) {
  return std::ranges::equal(a, b, [](const auto& x, const auto& y) { return x.size() == y.size(); });
}

Json optional_json(const std::optional<double>& value) { return value ? Json(*value) : Json(); }

Json standing_json(const Standing& standing) {
  Json json;
  json["seconds"] = optional_json(standing.seconds);
  json["prepare_seconds"] = optional_json(standing.prepare_seconds);
  json["verification"] = nullptr;
  if (standing.verification) add_verdict(json["verification"] = Json::object(), *standing.verification);
  Json& expectations = json["expectations"] = Json::array();
  for (const Observation& observation : standing.observations) {
    expectations.push_back(observation_json(observation));
    expectations.back()["holds"] = observation.holds();
  }
  return json;
}

}  // namespace

Standing standing_of(const Measurement& measurement, std::size_t subject) {
  const Series& series = measurement.series.at(subject);
  Standing standing{.label = series.subject, .verification = series.verification, .observations = series.observations};
  if (const std::optional<Flaw> flaw = flaw_of(series, measurement.threads)) {
    standing.problem = flaw->reason;
    standing.failed = flaw->is_failure;
  } else if (!series.verification) {
    standing.problem = "unverified: its outputs were not graded";
  } else if (std::ssize(series.restarts) < fewest_restarts) {
    standing.problem = fmt::format("it has {} of the {} restarts needed", series.restarts.size(), fewest_restarts);
  } else {
    standing.seconds = median_over_restarts(series, [](const Samples& samples) { return median(samples.seconds); });
    standing.prepare_seconds = median_over_restarts(series, &Samples::prepare_seconds);
  }
  return standing;
}

Comparison compare(const Measurement& measurement, std::size_t subject, std::size_t baseline) {
  Comparison comparison{measurement.workload, measurement.threads, standing_of(measurement, subject),
                        standing_of(measurement, baseline)};
  std::vector<std::string> reasons;
  for (const Standing* side : {&comparison.subject, &comparison.baseline}) {
    if (!side->problem.empty()) reasons.push_back(fmt::format("{}: {}", side->label, side->problem));
  }
  const Times subject_times = times_of(measurement.series[subject]);
  const Times baseline_times = times_of(measurement.series[baseline]);
  if (reasons.empty() && !are_paired(subject_times, baseline_times)) reasons.emplace_back("the samples are not paired");
  comparison.reason = fmt::format("{}", fmt::join(reasons, "; "));
  if (reasons.empty()) {
    comparison.ratio = ratio_interval(subject_times, baseline_times);
    comparison.verdict = speed_of(*comparison.ratio);
  }
  return comparison;
}

std::vector<Comparison> compare_with_last(const Measurement& measurement) {
  std::vector<Comparison> comparisons;
  for (std::size_t subject = 0; subject + 1 < measurement.series.size(); ++subject) {
    comparisons.push_back(compare(measurement, subject, measurement.series.size() - 1));
  }
  return comparisons;
}

Json comparison_json(const Comparison& comparison) {
  const std::optional<Interval>& ratio = comparison.ratio;
  Json json;
  json["workload"] = comparison.workload;
  json["subject"] = comparison.subject.label;
  json["baseline"] = comparison.baseline.label;
  json["ratio"] = ratio ? Json(ratio->estimate) : Json();
  json["low"] = ratio ? Json(ratio->low) : Json();
  json["high"] = ratio ? Json(ratio->high) : Json();
  json["verdict"] = name_of(comparison.verdict);
  json["reason"] = ratio ? Json() : Json(comparison.reason);
  json["threads"] = comparison.threads;
  json["of_subject"] = standing_json(comparison.subject);
  json["of_baseline"] = standing_json(comparison.baseline);
  return json;
}

}  // namespace assay
