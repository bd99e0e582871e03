#include "bench/validity.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bench/statistics.h"

namespace assay {
namespace {

// The clocks are not read at one instant.
constexpr double cpu_slack = 1.1;
constexpr double cpu_slack_seconds = 0.01;
// A thread counts as busy if it ran for at least this fraction of an even share of the work.
constexpr double busy_share = 0.2;
// A caller that hands work to its pool, as JAX does even on one thread, is often ready to run while the pool works.
constexpr double overlap_slack = 0.75;
// The limits are measured too, and the clock's rate varies.
constexpr double limit_slack = 1.15;

std::optional<Flaw> answer_flaw(const Series& series) {
  if (!series.obstacle.empty()) return Flaw{series.obstacle};
  if (series.status == Answer::crashed) return Flaw{"crashed: " + series.reason, true};
  if (series.status == Answer::unsupported) return Flaw{"unsupported: " + series.reason};
  if (series.status == Answer::refused) return Flaw{"refused: " + series.reason};
  return std::nullopt;
}

std::optional<Flaw> wrong_output(const Series& series) {
  if (series.verification && fails(series.verification->grade)) {
    return Flaw{fmt::format("{}: {}", name_of(series.verification->grade), describe(*series.verification)), true};
  }
  const auto missed = std::ranges::find_if_not(series.observations, &Observation::holds);
  if (missed == series.observations.end()) return std::nullopt;
  const Expectation& expected = missed->expected;
  return Flaw{fmt::format("wrong: {} is {:.2g} away from the expected {}, and {} is allowed", expected.output,
                          std::abs(missed->got - expected.value), expected.value, expected.tolerance),
              true};
}

std::optional<Flaw> lack_of_proof(const Series& series) {
  if (series.all_zero) return Flaw{"unverified: every output is zero, which skipping the work would give too"};
  if (!series.verification) return std::nullopt;
  const Grade grade = series.verification->grade;
  if (grade == Grade::ok || grade == Grade::imprecise) return std::nullopt;
  return Flaw{fmt::format("unverified ({}): {}", name_of(grade), describe(*series.verification))};
}

// On a busy machine, extra threads wait instead of running. So time spent waiting for a CPU counts too.
std::optional<Flaw> thread_flaw(const ThreadUse& thread_use, int allowed) {
  if (thread_use.cpu > cpu_slack * allowed * thread_use.wall + cpu_slack_seconds) {
    return Flaw{fmt::format("too many threads: it kept {:.1f} CPUs busy, with {} allowed",
                            thread_use.cpu / thread_use.wall, allowed)};
  }
  if (thread_use.cpus > allowed)
    return Flaw{fmt::format("it spread its threads over {} CPUs, with {} allowed", thread_use.cpus, allowed)};
  int busy = 0;
  double demand = 0;
  for (const ThreadTime& thread : thread_use.threads) {
    if (thread.running < busy_share * thread_use.cpu / allowed) continue;
    ++busy;
    demand += thread.running + thread.waiting;
  }
  if (busy <= allowed || demand <= (allowed + overlap_slack) * thread_use.wall) return std::nullopt;
  return Flaw{fmt::format("too many threads: {} were busy, {:.1f} at a time, with {} allowed", busy,
                          demand / thread_use.wall, allowed)};
}

std::optional<Flaw> timing_flaw(const Series& series, int allowed_threads) {
  if (series.restless) return Flaw{"its threads keep running between calls, which would slow the other subjects"};
  for (const Samples& samples : series.restarts) {
    if (auto flaw = thread_flaw(samples.thread_use, allowed_threads)) return flaw;
    const auto is_time = [](double seconds) { return std::isfinite(seconds) && seconds > 0; };
    if (samples.seconds.empty() || !std::ranges::all_of(samples.seconds, is_time)) return Flaw{"it reported no time"};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Flaw> flaw_of(const Series& series, int allowed_threads) {
  if (auto flaw = wrong_output(series)) return flaw;
  if (auto flaw = answer_flaw(series)) return flaw;
  if (auto flaw = timing_flaw(series, allowed_threads)) return flaw;
  return lack_of_proof(series);
}

std::optional<double> share_of_limit(const Measurement& measurement, double seconds) {
  if (measurement.flop_rate == 0 || measurement.bandwidth == 0) return std::nullopt;
  const Demand& demand = measurement.demand;
  return std::max(demand.flops / measurement.flop_rate, demand.bytes / measurement.bandwidth) / seconds;
}

std::optional<Flaw> flaw_in(const Measurement& measurement, const Series& series, int least_restarts) {
  if (auto flaw = flaw_of(series, measurement.threads)) return flaw;
  for (const Samples& samples : series.restarts) {
    if (const double share = share_of_limit(measurement, median(samples.seconds)).value_or(0); share > limit_slack)
      return Flaw{fmt::format("it ran at {:.3g} times the machine's limit, so it cannot have done the work", share)};
  }
  if (!series.verification) return Flaw{"unverified: its outputs were not graded"};
  if (std::ssize(series.restarts) < least_restarts)
    return Flaw{fmt::format("it has {} of the {} restarts needed", series.restarts.size(), least_restarts)};
  return std::nullopt;
}

std::string memory_obstacle(double bytes, double limit) {
  return fmt::format("out of memory: it needs {:.3g} GB or more, and the limit is {:.3g} GB", bytes / 1e9, limit / 1e9);
}

}  // namespace assay
