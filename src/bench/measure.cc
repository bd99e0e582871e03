#include "bench/measure.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/progress.h"
#include "bench/best_mode.h"
#include "bench/card_limits.h"
#include "bench/comparison.h"
#include "bench/journal.h"
#include "bench/limits.h"
#include "bench/measurement_fields.h"
#include "bench/rounds.h"
#include "bench/thread_meter.h"
#include "bench/time_left.h"
#include "bench/validity.h"
#include "bench/verifier.h"
#include "host/machine.h"
#include "subject/entry.h"
#include "subject/launch.h"

namespace assay {
namespace {

Measurement blank_measurement(const Workload& workload, const std::vector<Subject>& subjects,
                              const BenchOptions& options, const std::vector<int>& cpus) {
  Measurement measurement{.workload = workload.test.name,
                          .content = content_hash(workload.test),
                          .threads = options.threads,
                          .cpus = cpus,
                          .regime = workload.regime,
                          .pairs = options.pairs,
                          .planned_restarts = options.effort.restarts,
                          .demand = demand_of(workload.test.program)};
  const double footprint = footprint_of(workload.test.program);
  for (const Subject& subject : subjects) {
    Series& series = measurement.series.emplace_back(Series{.subject = subject.label});
    if (subject.modes.size() > 1 && subject.mode != Mode::best) series.mode = name_of(subject.mode);
    if (footprint > options.memory_limit) series.obstacle = memory_obstacle(footprint, options.memory_limit);
    if (const Device device = subject.entry->device; device != Device::cpu) {
      static const Card card = find_card();
      measurement.flop_rate = std::max(measurement.flop_rate, flop_rate_of(card, device == Device::cuda_tf32));
      measurement.bandwidth = bandwidth_of(card, measurement.demand.bytes);
    }
  }
  return measurement;
}

// Only the very same run may go on from a journal.
std::filesystem::path journal_file(const std::vector<Measurement>& blanks, const std::vector<Subject>& subjects,
                                   const BenchOptions& options) {
  if (options.journal_folder.empty()) return {};
  std::string key =
      fmt::format("{} {} {} {} {} {} {}", machine_profile().id, options.seed, options.timeout, options.memory_limit,
                  options.effort.budget_seconds, options.effort.confirming_restarts, options.effort.narrowing_seconds);
  if (options.chooses_modes) key += "choosing";
  for (const Measurement& blank : blanks) key += json_text(encode(blank));
  for (const Subject& subject : subjects) {
    key += install(subject).worker_build;
    if (const auto& kernel = subject.entry->kernel) key += read_file(kernel->file);
  }
  return options.journal_folder / (content_hash(key).substr(0, 16) + ".jsonl");
}

bool has_wide_interval(const Measurement& measurement) {
  constexpr double narrow = 1.01;
  return std::ranges::any_of(comparisons_of(measurement), [](const Comparison& each) {
    return each.ratio && each.ratio->high > narrow * each.ratio->estimate;
  });
}

class Schedule {
 public:
  Schedule(const std::vector<Workload>& workloads, const std::vector<Subject>& subjects, const BenchOptions& options)
      : workloads_(&workloads),
        subjects_(&subjects),
        options_(options),
        placement_(pinned(options.threads, options.timeout)),
        limits_(placement_.cpus),
        time_left_(workloads.size()),
        wanted_(workloads.size(), options.effort.restarts) {
    for (const Workload& workload : workloads) {
      result_.measurements.push_back(blank_measurement(workload, subjects, options, placement_.cpus));
      verifiers_.emplace_back(workload, JudgingOptions{options.seed, options.effort.work_limit});
    }
    result_.identities.resize(subjects.size());
    result_.journal = journal_file(result_.measurements, subjects, options);
  }

  Benchmark run() && {
    open_journal();
    const std::filesystem::path choosing_journal = choose_modes();
    const Effort& effort = options_.effort;
    const int planned = run_planned_restarts();
    if (!choosing_journal.empty()) std::filesystem::remove(choosing_journal);
    if (options_.chooses_modes) return std::move(result_);
    for (std::size_t i = 0; i < wanted_.size(); ++i) {
      if (std::ranges::any_of(comparisons_of(result_.measurements[i]), is_gap, &Comparison::verdict))
        wanted_[i] += effort.confirming_restarts;
    }
    for (int restart = 0; restart < effort.confirming_restarts; ++restart)
      run_restart(planned + restart, fmt::format("confirming {} of {}", restart + 1, effort.confirming_restarts));
    for (std::size_t i = 0; i < subjects_->size(); ++i) {
      if (result_.identities[i].worker_build.empty())
        result_.identities[i] = Worker(in_measured_mode((*subjects_)[i], ""), placement_).identity();
    }
    return std::move(result_);
  }

 private:
  void open_journal() {
    const Journal journal(result_.journal);
    const bool is_restored = options_.resumes && journal.restore(result_.measurements);
    // The restart that chooses the best modes has a journal of its own, and speaks for both.
    if (has_choice()) return;
    if (options_.resumes && !is_restored)
      tell("assay: no unfinished run has these workloads, subjects and options, so this one starts anew\n");
    if (!options_.resumes && std::filesystem::exists(result_.journal))
      tell("assay: this run was begun before, and starts anew; with --resume it would go on\n");
  }

  [[nodiscard]] bool has_choice() const { return contenders_for(*subjects_).size() > subjects_->size(); }

  // One more restart chooses them, and counts in no ratio, so that the luck of a close choice favours nobody. Returns
  // its journal, which a resumed run takes the same choice from.
  std::filesystem::path choose_modes() {
    if (!has_choice()) return {};
    BenchOptions once = options_;
    once.chooses_modes = true;
    once.effort.restarts = 1;
    once.effort.narrowing_seconds = 0;
    once.effort.confirming_restarts = 0;
    once.pairs.clear();
    once.handicapped.clear();
    const std::vector<Subject> contenders = contenders_for(*subjects_);
    const Benchmark heats = Schedule(*workloads_, contenders, once).run();
    for (std::size_t i = 0; i < wanted_.size(); ++i) {
      Measurement& measurement = result_.measurements[i];
      if (measurement.control.empty()) take_best_modes(heats.measurements[i], *subjects_, measurement);
    }
    return heats.journal;
  }

  // Returns their number.
  int run_planned_restarts() {
    const Effort& effort = options_.effort;
    const Stopwatch clock;
    int planned = effort.restarts;
    // A resumed run may have added some already.
    for (const Measurement& each : result_.measurements) planned = std::max(planned, each.planned_restarts);
    for (int restart = 0, made = 0; restart < planned; ++restart) {
      for (Measurement& each : result_.measurements) each.planned_restarts = planned;
      std::ranges::fill(wanted_, planned);
      made += run_restart(restart, title_of(restart)) ? 1 : 0;
      const bool has_time = clock.seconds() * (planned + 1) < effort.narrowing_seconds * made;
      if (restart + 1 == planned && has_time && std::ranges::any_of(result_.measurements, has_wide_interval)) ++planned;
    }
    return planned;
  }

  [[nodiscard]] std::string title_of(int restart) const {
    if (options_.chooses_modes) return "choosing the best modes";
    if (restart < options_.effort.restarts)
      return fmt::format("restart {} of {}", restart + 1, options_.effort.restarts);
    return fmt::format("restart {}, added to narrow the intervals", restart + 1);
  }

  [[nodiscard]] bool is_open(const Series& series) const { return !flaw_of(series, placement_.threads); }

  [[nodiscard]] int restarts_left(std::size_t workload) const {
    const Measurement& measurement = result_.measurements[workload];
    if (std::ranges::none_of(measurement.series, [&](const Series& series) { return is_open(series); })) return 0;
    return std::max(wanted_[workload] - static_cast<int>(measurement.control.size()), 0);
  }

  // Returns whether anything was left to measure in it.
  bool run_restart(int restart, const std::string& title) {
    Random random(options_.seed, fmt::format("bench restart {}", restart));
    std::vector<int> turns(wanted_.size());
    // A process inherits its allocator's state from the workloads before, so their order is part of the noise too.
    Indices due = random.permutation(std::ssize(turns));
    std::erase_if(due, [&](Index i) {
      turns[i] = restarts_left(i);
      return turns[i] == 0 || std::ssize(result_.measurements[i].control) > restart;
    });
    if (due.empty()) return false;
    tell("assay: {}\n", title);
    measure_limits(due);
    for (const Index workload : due) {
      const std::string& name = result_.measurements[workload].workload;
      time_left_.report(fmt::format("{}, at {}", title, last_lines(name, 1)), turns);
      const Stopwatch clock;
      // The number of rounds depends on the clock, and must not shift the orders drawn later.
      Random own(random.bits());
      time_workload(workload, own);
      keep(workload);
      time_left_.took(workload, clock.seconds());
      turns[workload] = restarts_left(workload);
    }
    workers_.clear();
    clear_progress();
    return true;
  }

  void measure_limits(const Indices& workloads) {
    double most_bytes = 0;
    for (const Index i : workloads) most_bytes = std::max(most_bytes, result_.measurements[i].demand.bytes);
    limits_.measure(most_bytes);
    for (const Index i : workloads) {
      Measurement& measurement = result_.measurements[i];
      measurement.flop_rate = std::max(measurement.flop_rate, limits_.flop_rate());
      measurement.bandwidth = std::max(measurement.bandwidth, limits_.bandwidth(measurement.demand.bytes));
    }
  }

  void keep(std::size_t workload) {
    const Journal journal(result_.journal);
    // Rewriting the file once drops a line that an interruption cut off.
    std::exchange(has_journal_, true) ? journal.append(workload, result_.measurements[workload])
                                      : journal.open(result_.measurements);
  }

  // Null for a subject that started before and now fails to start, which counts as crashed.
  std::optional<Worker>* start(std::size_t subject, Series& series) {
    const Subject chosen = in_measured_mode((*subjects_)[subject], series.mode);
    std::optional<Worker>& worker = workers_[{subject, chosen.mode}];
    if (worker && worker->pid() != 0) return &worker;
    WorkerOptions placement = placement_;
    if (options_.chooses_modes && chosen.mode == Mode::compiled && placement.timeout == 0)
      placement.timeout = options_.effort.compiling_seconds;
    try {
      result_.identities[subject] = worker.emplace(chosen, placement).identity();
      return &worker;
    } catch (const RunError& error) {
      if (result_.identities[subject].worker_build.empty()) throw;
      series.status = Answer::crashed;
      series.reason = fit_for_record(error.what());
      return nullptr;
    }
  }

  void time_workload(std::size_t workload, Random& random) {
    Measurement& measurement = result_.measurements[workload];
    std::vector<Series>& series = measurement.series;
    std::vector<Heat> heats{{&(*workloads_)[workload].test}};
    std::vector<Entrant>& entrants = heats[0].entrants;
    for (const Index subject : random.permutation(std::ssize(series))) {
      if (std::optional<Worker>* worker = is_open(series[subject]) ? start(subject, series[subject]) : nullptr)
        entrants.push_back({worker, &series[subject], std::ranges::count(options_.handicapped, subject) > 0});
    }
    // The judge sees the subjects in the user's order.
    std::ranges::sort(entrants, {}, &Entrant::series);
    // A kernel that hangs or hoards memory has dropped out in the first restart, under the limits of a benchmark.
    if (std::ssize(measurement.control) == std::min(1, options_.effort.restarts - 1)) {
      verifiers_[workload].examine_kernels(entrants);
      std::erase_if(entrants, [&](const Entrant& each) { return !is_open(*each.series); });
    }
    const double before = time_control(placement_.cpus[0]);
    run_rounds(heats, options_, random);
    measurement.control.emplace_back(before, time_control(placement_.cpus[0]));
    verifiers_[workload].verify(entrants);
    for (const auto& [key, worker] : workers_) {
      if (worker) wait_until_idle(worker->pid());
    }
  }

  const std::vector<Workload>* workloads_;
  const std::vector<Subject>* subjects_;
  BenchOptions options_;
  WorkerOptions placement_;
  Limits limits_;
  TimeLeft time_left_;
  // By the position of the subject, and the mode.
  std::map<std::pair<std::size_t, Mode>, std::optional<Worker>> workers_;
  std::vector<Verifier> verifiers_;
  // By workload, its number of restarts.
  std::vector<int> wanted_;
  bool has_journal_ = false;
  Benchmark result_;
};

}  // namespace

double usual_memory_limit(std::size_t subjects) {
  return static_cast<double>(machine_profile().memory_bytes) / (2 * static_cast<double>(subjects + 1));
}

void validate(const BenchOptions& options) {
  if (options.effort.restarts < fewest_restarts) {
    throw InputError("an interval needs at least {} restarts, not {}", fewest_restarts, options.effort.restarts);
  }
  if (const auto cpus = std::ssize(usable_cpus()); options.threads < 1 || options.threads > cpus) {
    throw InputError("threads must be between 1 and the {} CPUs that assay may use, not {}", cpus, options.threads);
  }
}

Benchmark measure(const std::vector<Workload>& workloads, const std::vector<Subject>& subjects, BenchOptions options) {
  if (options.memory_limit == 0) options.memory_limit = usual_memory_limit(subjects.size());
  for (const Subject& subject : subjects) install(subject);
  return Schedule(workloads, subjects, options).run();
}

}  // namespace assay
