#include "bench/speed_hunt.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <set>

#include "base/error.h"
#include "base/lists.h"
#include "base/progress.h"
#include "base/stopwatch.h"
#include "bench/gap.h"
#include "bench/motif.h"
#include "bench/rounds.h"

namespace assay {
namespace {

// A ladder ends with a call that takes this long, or with a preparation that does and has grown by that factor.
constexpr double longest_call = 0.1;
constexpr double longest_preparation = 0.5;
constexpr double preparation_growth = 4;
constexpr double climbing_timeout = 15;
// One process is noisy, and the benchmark must still find `least_excess`.
constexpr double suspect_excess = 2 * least_excess;
constexpr std::size_t most_confirmed_rungs = 5;

struct Suspect {
  Motif motif;
  std::vector<Workload> workloads;
  // A ladder that ends in a time-out counts as such.
  bool is_exponential = true;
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

  // The ladder, if one side's cost clearly outgrows the other's on it. `rungs` counts those that both sides ran.
  std::optional<Suspect> climb(const Motif& motif, std::size_t& rungs) {
    Suspect climbed{motif};
    std::optional<Suspect> suspect;
    std::deque<Measurement> measurements;
    std::vector<Ladder::Rung> ladder;
    rungs = 0;
    for (Index number = motif.range().first; number <= motif.range().second; number += (number + 1) / 2) {
      std::optional<Workload> workload = motif.grown_to(number, options_.seed);
      if (!workload) break;
      const Measurement& measurement = measurements.emplace_back(timed(workload->test));
      climbed.workloads.push_back(std::move(*workload));
      if (const auto timed_sides = std::ranges::count_if(measurement.series, has_time); timed_sides < 2) {
        const auto has_overrun = [](const Series& series) { return series.overrun.has_value(); };
        const bool is_cut_off =
            timed_sides == 1 && rungs + 1 >= fewest_rungs && std::ranges::any_of(measurement.series, has_overrun);
        return is_cut_off && !suspect ? climbed : suspect;
      }
      ladder.push_back({static_cast<double>(number), &measurement});
      if (const std::optional<bool> is_exponential = ++rungs >= fewest_rungs ? outgrowth(ladder) : std::nullopt)
        suspect.emplace(climbed).is_exponential = *is_exponential;
      // Only higher rungs can tell a steep power from the start of an exponential.
      if ((suspect && suspect->is_exponential) || is_long(measurements.front(), measurement)) break;
    }
    return suspect;
  }

  Suspect shrunk(Suspect suspect) {
    std::size_t rungs = 0;
    for (std::size_t k = suspect.motif.steps.size(); k-- > 0;) {
      const std::optional<Motif> smaller = k < suspect.motif.steps.size() ? suspect.motif.without(k) : std::nullopt;
      std::optional<Suspect> still = smaller ? climb(*smaller, rungs) : std::nullopt;
      if (still && (still->is_exponential || !suspect.is_exponential)) suspect = std::move(*still);
    }
    return suspect;
  }

 private:
  static bool has_time(const Series& series) { return !series.restarts.empty(); }

  static bool is_long(const Measurement& first, const Measurement& last) {
    return std::ranges::any_of(std::array{0U, 1U}, [&](std::size_t side) {
      const Samples& samples = last.series[side].restarts.at(0);
      const double at_first = first.series[side].restarts.at(0).prepare_seconds;
      return median(samples.seconds) > longest_call ||
             samples.prepare_seconds > std::max(longest_preparation, preparation_growth * at_first);
    });
  }

  // Where some cost of one side has outgrown the other's, whether it seems to grow exponentially.
  static std::optional<bool> outgrowth(const std::vector<Ladder::Rung>& ladder) {
    for (const Cost cost : all_costs) {
      for (const std::size_t side : {0, 1}) {
        const Excess excess = excess_growth(ladder, side, 1 - side, cost);
        if (excess.is_steady && excess.factor.estimate >= suspect_excess)
          return growth_law(ladder, side, cost).value_or(GrowthLaw()).is_exponential;
      }
    }
    return std::nullopt;
  }

  Worker& started(std::size_t side) {
    std::optional<Worker>& worker = workers_.at(side);
    if (worker && worker->pid() != 0) return *worker;
    return worker.emplace(subjects_.at(side), pinned(options_.threads, hunting_timeout(subjects_.at(side), options_)));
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

double hunting_timeout(const Subject& subject, const BenchOptions& options) {
  return options.timeout > 0 || subject.compiles_slowly() ? options.timeout : climbing_timeout;
}

SpeedHunt hunt_growth(const std::array<Subject, 2>& subjects, BenchOptions options, HuntLimits limits,
                      const std::function<bool(const std::vector<Workload>&)>& confirm) {
  if (options.memory_limit == 0) options.memory_limit = usual_memory_limit(subjects.size());
  Climber climber(subjects, options);
  const std::vector<const Op*> pool = climber.offered(motif_ops());
  if (pool.empty()) throw RunError("{} and {} have no op in common", subjects[0].label, subjects[1].label);
  const bool has_gradients = std::ranges::all_of(subjects, &Subject::has_derivatives);
  tell("assay: growing programs of {} ops\n", pool.size());
  const Stopwatch spent;
  SpeedHunt hunt;
  // The axis, whether there is a gradient, and whether the growth is exponential.
  std::set<std::tuple<Motif::Axis, bool, bool>> found;
  // A hunt that has timed nothing has shown nothing, so it gets longer.
  const auto has_time = [&] { return spent.seconds() < limits.seconds * (hunt.ladders == 0 ? 10 : 1); };
  while (has_time() && (found.empty() || !limits.stops_at_first)) {
    Motif motif = draw_motif(pool, climber.random());
    motif.is_differentiated &= has_gradients;
    std::size_t rungs = 0;
    std::optional<Suspect> suspect = climber.climb(motif, rungs);
    hunt.ladders += rungs >= fewest_rungs || suspect ? 1 : 0;
    if (!suspect || found.contains({motif.axis, motif.is_differentiated, suspect->is_exponential})) continue;
    ++hunt.suspects;
    const Suspect smallest = climber.shrunk(std::move(*suspect));
    tell("assay: after {:.0f} s, {} is suspect\n", spent.seconds(), smallest.workloads.back().test.name);
    climber.rest();
    if (confirm(thinned(smallest.workloads)))
      found.emplace(motif.axis, motif.is_differentiated, smallest.is_exponential);
  }
  hunt.seconds = spent.seconds();
  return hunt;
}

}  // namespace assay
