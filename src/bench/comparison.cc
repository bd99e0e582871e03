#include "bench/comparison.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/lists.h"
#include "bench/measurement_fields.h"
#include "bench/validity.h"

namespace assay {
namespace {

Times times_of(std::span<const Samples> restarts) { return mapped(restarts, &Samples::seconds); }

Times confirming_times(const Measurement& measurement, const Series& series) {
  return times_of(std::span(series.restarts).subspan(planned_restarts(measurement, series).size()));
}

template <class Figure>
double median_over(std::span<const Samples> restarts, Figure figure) {
  return median(mapped(restarts, figure));
}

bool are_paired(const Times& a, const Times& b) {
  return std::ranges::equal(a, b, [](const auto& x, const auto& y) { return x.size() == y.size(); });
}

Standing own_standing(const Measurement& measurement, const Series& series) {
  Standing standing{.label = series.subject,
                    .verification = series.verification,
                    .observations = series.observations,
                    .mode = series.mode,
                    .trials = series.trials};
  if (const std::optional<Flaw> flaw = flaw_in(measurement, series, fewest_restarts)) {
    standing.problem = flaw->reason;
    standing.failed = flaw->is_failure;
  } else {
    const std::span<const Samples> restarts = planned_restarts(measurement, series);
    standing.seconds = median_over(restarts, [](const Samples& samples) { return median(samples.seconds); });
    standing.prepare_seconds = std::max(median_over(restarts, &Samples::prepare_seconds), series.first_prepare_seconds);
    standing.peak_bytes = std::ranges::max_element(restarts, {}, &Samples::peak_bytes)->peak_bytes;
    standing.share = share_of_limit(measurement, *standing.seconds);
  }
  return standing;
}

}  // namespace

bool Standing::has_failure() const { return failed || std::ranges::any_of(trials, &ModeTrial::failed); }

std::optional<double> Comparison::payback_calls() const {
  // Below this, a first call's page faults and imports are all that differs.
  constexpr double least_seconds = 0.05;
  if (!is_gap(verdict)) return std::nullopt;
  const auto& [faster, slower] = verdict == Speed::faster ? std::tie(subject, baseline) : std::tie(baseline, subject);
  const double debt = faster.prepare_seconds.value() - slower.prepare_seconds.value();
  const double gain = slower.seconds.value() - faster.seconds.value();
  // Preparing includes the first call.
  return debt > least_seconds && gain > 0 ? std::optional(1 + std::ceil(debt / gain)) : std::nullopt;
}

std::span<const Samples> planned_restarts(const Measurement& measurement, const Series& series) {
  const Index planned = measurement.planned_restarts > 0 ? measurement.planned_restarts : std::ssize(series.restarts);
  return std::span(series.restarts).first(std::min(planned, std::ssize(series.restarts)));
}

Standing standing_of(const Measurement& measurement, std::size_t subject) {
  Standing standing = own_standing(measurement, measurement.series.at(subject));
  for (const Series& series : measurement.series) {
    const std::optional<double> seconds = standing.seconds ? own_standing(measurement, series).seconds : std::nullopt;
    if (!seconds || *standing.seconds / *seconds <= standing.over_fastest.value_or(0)) continue;
    standing.fastest = series.subject;
    standing.over_fastest = *standing.seconds / *seconds;
  }
  return standing;
}

Comparison compare(const Measurement& measurement, std::size_t subject, std::size_t baseline) {
  Comparison comparison{measurement.workload, measurement.threads, standing_of(measurement, subject),
                        standing_of(measurement, baseline)};
  comparison.regime = measurement.regime;
  comparison.content = measurement.content;
  std::vector<std::string> reasons;
  for (const Standing* side : {&comparison.subject, &comparison.baseline}) {
    if (!side->problem.empty()) reasons.push_back(fmt::format("{}: {}", side->label, side->problem));
  }
  const Times subject_times = times_of(planned_restarts(measurement, measurement.series[subject]));
  const Times baseline_times = times_of(planned_restarts(measurement, measurement.series[baseline]));
  if (reasons.empty() && !are_paired(subject_times, baseline_times)) reasons.emplace_back("the samples are not paired");
  comparison.reason = fmt::format("{}", fmt::join(reasons, "; "));
  if (reasons.empty()) {
    comparison.ratio = ratio_interval(subject_times, baseline_times);
    comparison.verdict = speed_of(*comparison.ratio);
  }
  const Times again = confirming_times(measurement, measurement.series[subject]);
  const Times baseline_again = confirming_times(measurement, measurement.series[baseline]);
  if (is_gap(comparison.verdict) && std::ssize(again) >= fewest_restarts && are_paired(again, baseline_again))
    comparison.confirmation = ratio_interval(again, baseline_again);
  return comparison;
}

std::vector<Pair> pairs_of(const Measurement& measurement) {
  std::vector<Pair> pairs = measurement.pairs;
  for (std::size_t subject = 0; measurement.pairs.empty() && subject + 1 < measurement.series.size(); ++subject)
    pairs.emplace_back(subject, measurement.series.size() - 1);
  return pairs;
}

std::vector<Comparison> comparisons_of(const Measurement& measurement) {
  return mapped(pairs_of(measurement), [&](const Pair& pair) { return compare(measurement, pair.first, pair.second); });
}

Json standing_json(const Standing& standing) {
  FieldWriter io;
  keys(io, "seconds", standing.seconds, "prepare_seconds", standing.prepare_seconds, "peak_bytes", standing.peak_bytes,
       "share_of_limit", standing.share, "verification", standing.verification);
  keys<IfEmpty::null>(io, "mode", standing.mode, "fastest", standing.fastest, "over_fastest", standing.over_fastest);
  keys<IfEmpty::no_key>(io, "modes", standing.trials);
  Json& expectations = io.object["expectations"] = Json::array();
  for (const Observation& each : standing.observations) expectations.emplace_back(encode(each))["holds"] = each.holds();
  return io.object;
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
  json["confirmed"] = comparison.confirmation ? Json(comparison.is_confirmed()) : Json();
  json["payback_calls"] = encode(comparison.payback_calls());
  json["regime"] = comparison.regime.empty() ? Json() : Json(comparison.regime);
  json["threads"] = comparison.threads;
  json["of_subject"] = standing_json(comparison.subject);
  json["of_baseline"] = standing_json(comparison.baseline);
  return json;
}

}  // namespace assay
