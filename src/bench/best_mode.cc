#include "bench/best_mode.h"

#include <algorithm>
#include <span>

#include "base/lists.h"
#include "bench/statistics.h"
#include "bench/validity.h"

namespace assay {
namespace {

ModeTrial trial_of(const Measurement& heat, const Series& series, Mode mode) {
  ModeTrial trial{.mode = std::string(name_of(mode))};
  if (const std::optional<Flaw> flaw = flaw_in(heat, series, 1)) {
    trial.problem = flaw->reason;
    trial.is_over_limit = series.overrun.has_value();
    trial.failed = flaw->is_failure && !trial.is_over_limit;
  } else {
    trial.seconds = median(series.restarts[0].seconds);
    trial.prepare_seconds = std::max(series.restarts[0].prepare_seconds, series.first_prepare_seconds);
  }
  return trial;
}

void take_best(const Measurement& heat, std::span<const Series> own, const Subject& subject, Series& series) {
  std::vector<ModeTrial> trials =
      mapped(counting(std::ssize(own)), [&](Index k) { return trial_of(heat, own[k], subject.modes[k]); });
  // A mode that lacks the program says least about why the subject has no time.
  const auto rank = [&](Index k) {
    return std::tuple(!trials[k].problem.empty(), own[k].status == Answer::unsupported, trials[k].seconds);
  };
  const Index best = std::ranges::min(counting(std::ssize(trials)), {}, rank);
  if (!trials[best].problem.empty()) {
    series = own[best];
    series.subject = subject.label;
    series.restarts.clear();
  }
  series.mode = trials[best].mode;
  series.trials = std::move(trials);
}

}  // namespace

std::vector<Subject> contenders_for(const std::vector<Subject>& subjects) {
  std::vector<Subject> contenders;
  for (const Subject& subject : subjects) {
    if (subject.mode != Mode::best) contenders.push_back(subject);
    for (const Mode mode : subject.mode == Mode::best ? subject.modes : std::vector<Mode>())
      contenders.push_back(in_measured_mode(subject, std::string(name_of(mode))));
  }
  return contenders;
}

void take_best_modes(const Measurement& heat, const std::vector<Subject>& subjects, Measurement& measurement) {
  std::size_t first = 0;
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    const bool is_best = subjects[i].mode == Mode::best;
    const std::size_t count = is_best ? subjects[i].modes.size() : 1;
    if (is_best) take_best(heat, std::span(heat.series).subspan(first, count), subjects[i], measurement.series[i]);
    first += count;
  }
}

Subject in_measured_mode(const Subject& subject, const std::string& mode) {
  if (subject.mode != Mode::best) return subject;
  Subject chosen = subject.with_mode(mode.empty() ? subject.modes.at(0) : parse_mode(mode));
  chosen.label = subject.label;
  return chosen;
}

}  // namespace assay
