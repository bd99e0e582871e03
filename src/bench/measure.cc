#include "bench/measure.h"

#include <algorithm>

#include "base/error.h"
#include "bench/rounds.h"
#include "bench/statistics.h"
#include "bench/validity.h"
#include "bench/verifier.h"
#include "subject/launch.h"
#include "subject/machine.h"

namespace assay {
namespace {

class Schedule {
 public:
  Schedule(const std::vector<Workload>& workloads, const std::vector<Subject>& subjects, const BenchOptions& options)
      : workloads_(&workloads),
        subjects_(&subjects),
        effort_(options.effort),
        placement_{.threads = options.threads, .cpus = usable_cpus()},
        random_(options.seed, "bench order"),
        workers_(subjects.size()) {
    placement_.cpus.resize(options.threads);
    for (const Workload& workload : workloads) {
      Measurement measurement{workload.test.name, content_hash(workload.test), options.threads, placement_.cpus};
      for (const Subject& subject : subjects) measurement.series.push_back({.subject = subject.label});
      result_.measurements.push_back(std::move(measurement));
      verifiers_.emplace_back(workload, JudgingOptions{options.seed, effort_.work_limit});
    }
    result_.identities.resize(subjects.size());
  }

  Benchmark run() && {
    for (restart_ = 0; restart_ < effort_.restarts && any_workload_is_open(); ++restart_) {
      fmt::print(stderr, "Timing: restart {} of {}\n", restart_ + 1, effort_.restarts);
      for (std::optional<Worker>& worker : workers_) worker.reset();
      // A process inherits its allocator's state from the workloads before, so their order is part of the noise too.
      for (const Index workload : random_.permutation(std::ssize(*workloads_))) time_workload(workload);
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool is_open(const Series& series) const { return !flaw_of(series, placement_.threads); }

  [[nodiscard]] bool any_workload_is_open() const {
    return std::ranges::any_of(result_.measurements, [&](const Measurement& measurement) {
      return std::ranges::any_of(measurement.series, [&](const Series& series) { return is_open(series); });
    });
  }

  // A subject that started once and then does not has crashed.
  bool start(std::size_t subject, Series& series) {
    if (workers_[subject]) return true;
    try {
      result_.identities[subject] = workers_[subject].emplace((*subjects_)[subject], placement_).identity();
      return true;
    } catch (const RunError& error) {
      if (result_.identities[subject].worker_build.empty()) throw;
      series.status = Answer::crashed;
      series.reason = fit_for_record(error.what());
      return false;
    }
  }

  void time_workload(std::size_t workload) {
    const Case& test = (*workloads_)[workload].test;
    if (restart_ == 0) fmt::print(stderr, "  {}\n", last_lines(test.name, 1));
    std::vector<Series>& series = result_.measurements[workload].series;
    std::vector<Entrant> entrants;
    for (const Index subject : random_.permutation(std::ssize(series))) {
      if (is_open(series[subject]) && start(subject, series[subject])) {
        entrants.push_back({&workers_[subject], &series[subject]});
      }
    }
    // The judge sees the subjects in the user's order.
    std::ranges::sort(entrants, {}, &Entrant::series);
    // The number of rounds depends on the clock, and must not shift the orders drawn later.
    Random turns(random_.bits());
    run_rounds(test, entrants, effort_, turns);
    verifiers_[workload].verify(entrants);
  }

  const std::vector<Workload>* workloads_;
  const std::vector<Subject>* subjects_;
  Effort effort_;
  WorkerOptions placement_;
  Random random_;
  int restart_ = 0;
  std::vector<std::optional<Worker>> workers_;
  std::vector<Verifier> verifiers_;
  Benchmark result_;
};

}  // namespace

void validate(const BenchOptions& options) {
  if (options.effort.restarts < fewest_restarts) {
    throw InputError("an interval needs at least {} restarts, not {}", fewest_restarts, options.effort.restarts);
  }
  if (const auto cpus = std::ssize(usable_cpus()); options.threads < 1 || options.threads > cpus) {
    throw InputError("threads must be between 1 and the {} CPUs that assay may use, not {}", cpus, options.threads);
  }
}

Benchmark measure(const std::vector<Workload>& workloads, const std::vector<Subject>& subjects,
                  const BenchOptions& options) {
  validate(options);
  for (const Subject& subject : subjects) install(subject);
  return Schedule(workloads, subjects, options).run();
}

}  // namespace assay
