#include "bench/speed_hunt.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <set>

#include "base/error.h"
#include "base/lists.h"
#include "base/stopwatch.h"
#include "bench/gap.h"
#include "bench/motif.h"
#include "bench/rounds.h"

namespace assay {
namespace {

// A ladder ends with a call or a preparation that takes this long.
constexpr double longest_call = 0.1;
constexpr double longest_preparation = 5;
constexpr double climbing_timeout = 15;
// One process is noisy, and the benchmark must still find `least_excess`.
constexpr double suspect_excess = 2 * least_excess;
constexpr std::size_t most_confirmed_rungs = 5;

struct Suspect {
  Motif motif;
  std::vector<Workload> workloads;
};

// An overflow has no truth to verify, and subnormal numbers are slow for a reason of their own.
bool is_in_range(const std::vector<Tensor>& outputs) {
  constexpr double widest = 1e100;
  bool is_finite = true;
  double largest = 0;
  for (const Tensor& output : outputs) {
    for (Index i = 0; i < output.size(); ++i) is_finite = is_finite && std::isfinite(output.at(i).real());
    largest = std::max(largest, largest_magnitude(output));
  }
  return is_finite && largest > 1 / widest && largest < widest;
}

// Times programs in one process for each subject, without verifying them.
class Climber {
 public:
  Climber(const std::array<Subject, 2>& subjects, const BenchOptions& options)
      : subjects_(subjects), options_(options), random_(options.seed, "speed hunt") {
    options_.effort = {.fewest_rounds = 3, .most_rounds = 3};
  }

  Random& random() { return random_; }
  void rest() { workers_ = {}; }

  // Those that both subjects can run.
  std::vector<const Op*> offered(std::vector<const Op*> ops) {
    std::erase_if(ops, [&](const Op* op) {
      Motif lone = draw_motif({op}, random_);
      lone = {{lone.steps[0]}, Motif::size, false};
      const std::optional<Workload> workload = lone.grown_to(lone.range().first, options_.seed);
      const auto lacks_it = [&](std::size_t side) {
        Worker& worker = started(side);
        const bool has_failed = worker.load(0, workload->test).status != Answer::ok;
        worker.unload(0);
        return has_failed;
      };
      return !workload || lacks_it(0) || lacks_it(1);
    });
    return ops;
  }

  // The workloads up to the first at which one side's cost has clearly outgrown the other's. `rungs` counts those
  // timed.
  std::optional<Suspect> climb(const Motif& motif, std::size_t& rungs) {
    Suspect suspect{motif};
    std::deque<Measurement> measurements;
    std::vector<Ladder::Rung> ladder;
    rungs = 0;
    for (Index number = motif.range().first; number <= motif.range().second; number += (number + 1) / 2) {
      std::optional<Workload> workload = motif.grown_to(number, options_.seed);
      if (!workload) break;
      const Measurement& measurement = measurements.emplace_back(timed(workload->test));
      if (std::ranges::none_of(measurement.series, has_time)) break;
      suspect.workloads.push_back(std::move(*workload));
      const bool has_both = std::ranges::all_of(measurement.series, has_time);
      if (!has_both) {
        const auto has_overrun = [](const Series& series) { return series.overrun.has_value(); };
        const bool is_cut_off = rungs + 1 >= fewest_rungs && std::ranges::any_of(measurement.series, has_overrun);
        return is_cut_off ? std::optional(suspect) : std::nullopt;
      }
      ladder.push_back({static_cast<double>(number), &measurement});
      if (++rungs >= fewest_rungs && outgrows(ladder)) return suspect;
      if (std::ranges::any_of(measurement.series, is_long)) break;
    }
    return std::nullopt;
  }

  Suspect shrunk(Suspect suspect) {
    std::size_t rungs = 0;
    for (std::size_t k = suspect.motif.steps.size(); k-- > 0;) {
      const std::optional<Motif> smaller = k < suspect.motif.steps.size() ? suspect.motif.without(k) : std::nullopt;
      if (std::optional<Suspect> still = smaller ? climb(*smaller, rungs) : std::nullopt) suspect = std::move(*still);
    }
    return suspect;
  }

 private:
  static bool has_time(const Series& series) { return !series.restarts.empty(); }

  static bool is_long(const Series& series) {
    const Samples& samples = series.restarts.at(0);
    return median(samples.seconds) > longest_call || samples.prepare_seconds > longest_preparation;
  }

  static bool outgrows(const std::vector<Ladder::Rung>& ladder) {
    return std::ranges::any_of(all_costs, [&](Cost cost) {
      return std::ranges::any_of(std::array{0U, 1U}, [&](std::size_t side) {
        const Excess excess = excess_growth(ladder, side, 1 - side, cost);
        return excess.is_steady && excess.factor.estimate >= suspect_excess;
      });
    });
  }

  Worker& started(std::size_t side) {
    std::optional<Worker>& worker = workers_.at(side);
    if (worker && worker->pid() != 0) return *worker;
    const bool is_patient = options_.timeout > 0 || subjects_.at(side).compiles_slowly();
    return worker.emplace(subjects_.at(side),
                          pinned(options_.threads, is_patient ? options_.timeout : climbing_timeout));
  }

  Measurement timed(const Case& test) {
    Measurement measurement{.series = std::vector<Series>(2), .demand = demand_of(test.program)};
    std::vector<Heat> heats{{&test}};
    for (const std::size_t side : {0, 1}) {
      started(side);
      heats[0].entrants.push_back({&workers_.at(side), &measurement.series[side]});
    }
    run_rounds(heats, options_, random_);
    for (const Entrant& entrant : heats[0].entrants) {
      if (!entrant.outputs.empty() && !is_in_range(entrant.outputs)) entrant.series->restarts.clear();
    }
    return measurement;
  }

  std::array<Subject, 2> subjects_;
  BenchOptions options_;
  Random random_;
  std::array<std::optional<Worker>, 2> workers_;
};

// The lowest, and the top ones.
std::vector<Workload> thinned(std::vector<Workload> workloads) {
  if (workloads.size() > most_confirmed_rungs)
    workloads.erase(workloads.begin() + 1, workloads.end() - (most_confirmed_rungs - 1));
  return workloads;
}

}  // namespace

SpeedHunt hunt_growth(const std::array<Subject, 2>& subjects, BenchOptions options, HuntLimits limits,
                      const std::function<bool(const std::vector<Workload>&)>& confirm) {
  if (options.memory_limit == 0) options.memory_limit = usual_memory_limit(subjects.size());
  Climber climber(subjects, options);
  const std::vector<const Op*> pool = climber.offered(motif_ops());
  if (pool.empty()) throw RunError("{} and {} have no op in common", subjects[0].label, subjects[1].label);
  const bool has_gradients = std::ranges::all_of(subjects, &Subject::has_derivatives);
  fmt::print(stderr, "assay: growing programs of {} ops\n", pool.size());
  const Stopwatch spent;
  SpeedHunt hunt;
  std::set<std::pair<Motif::Axis, bool>> found;
  const std::size_t kinds = has_gradients ? 6 : 3;
  while (spent.seconds() < limits.seconds && found.size() < (limits.stops_at_first ? 1 : kinds)) {
    Motif motif = draw_motif(pool, climber.random());
    motif.is_differentiated &= has_gradients;
    if (found.contains({motif.axis, motif.is_differentiated})) continue;
    std::size_t rungs = 0;
    std::optional<Suspect> suspect = climber.climb(motif, rungs);
    hunt.ladders += rungs >= fewest_rungs || suspect ? 1 : 0;
    if (!suspect) continue;
    ++hunt.suspects;
    const std::vector<Workload> workloads = thinned(climber.shrunk(std::move(*suspect)).workloads);
    fmt::print(stderr, "assay: after {:.0f} s, {} is suspect\n", spent.seconds(), workloads.back().test.name);
    climber.rest();
    if (confirm(workloads)) found.emplace(motif.axis, motif.is_differentiated);
  }
  hunt.seconds = spent.seconds();
  return hunt;
}

}  // namespace assay
