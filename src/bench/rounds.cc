#include "bench/rounds.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <ranges>

#include "base/error.h"
#include "bench/first_preparation.h"
#include "bench/thread_meter.h"
#include "bench/validity.h"
#include "host/environment.h"
#include "host/machine.h"
#include "host/memory.h"
#include "worker/warming.h"

namespace assay {
namespace {

constexpr int most_calls = 1 << 24;
constexpr double handicap = 1.1;

// Further digits are noise, and would double the size of a record.
double rounded(double seconds) { return std::strtod(fmt::format("{:.4e}", seconds).c_str(), nullptr); }

// Does nothing more once its subject has dropped out.
class Runner {
 public:
  Runner(Entrant& entrant, int id) : entrant_(&entrant), id_(id) {}

  void prepare(const Case& test, double batch_seconds, double memory_limit) {
    if (is_out()) return;
    resident_before_ = resident_memory(worker().pid());
    const Timing loaded = load(test, memory_limit);
    if (out_) return;
    // In any other mode, loading does little but make the first call.
    const bool compiles = worker().subject().mode == Mode::compiled;
    if (loaded.timed_out) {
      entrant_->series->overrun = {compiles ? Cost::preparation : Cost::time, loaded.seconds};
      note_unfinished_preparation(worker(), test.program, loaded.seconds);
    }
    if (!accept(loaded)) return;
    reset_peak_memory(worker().pid());
    samples_.prepare_seconds = loaded.seconds;
    if (const std::vector<Samples>& earlier = entrant_->series->restarts; earlier.empty()) {
      entrant_->series->first_prepare_seconds = note_preparation(worker(), test.program, loaded.seconds);
      size_batch(batch_seconds);
    } else {
      samples_.calls = earlier.front().calls;
    }
    settle();
  }

  // A batch's first call is its slowest, so at nearly equal speeds unequal batches could decide the verdict.
  void match_batch(const Runner& rival) {
    const auto [less, more] = std::minmax(call_seconds_, rival.call_seconds_);
    if (less > 0 && more <= 2 * less) samples_.calls = std::max(samples_.calls, rival.samples_.calls);
  }

  void take_turn(bool want_outputs) {
    if (is_out()) return;
    thread_meter_.begin_turn(worker().pid());
    const double faults_before = page_faults(worker().pid());
    Timing timing = worker().time(id_, samples_.calls, want_outputs);
    if (!accept(timing)) return;
    const int calls = samples_.calls * (timing.seconds < self_warming_seconds ? 2 : 1);
    if (!want_outputs) samples_.page_faults = std::round((page_faults(worker().pid()) - faults_before) / calls);
    thread_meter_.end_turn(worker().pid());
    // Copying the outputs out is no part of the workload.
    if (!want_outputs && samples_.seconds.empty())
      samples_.peak_bytes = std::max(peak_memory(worker().pid()) - resident_before_, 0.0);
    samples_.seconds.push_back(rounded(timing.seconds / samples_.calls * (entrant_->is_handicapped ? handicap : 1)));
    outputs_ = std::move(timing.outputs);
    settle();
  }

  void finish() {
    if (*entrant_->worker) worker().unload(id_);
    if (is_out()) return;
    samples_.thread_use = thread_meter_.thread_use();
    entrant_->series->restarts.push_back(std::move(samples_));
    entrant_->outputs = std::move(outputs_);
  }

 private:
  // Another heat may have ended the process.
  [[nodiscard]] bool is_out() const { return out_ || !*entrant_->worker; }
  Worker& worker() { return entrant_->worker->value(); }

  // Loading makes the first call, so the memory guard runs here and need not disturb any timed call.
  Timing load(const Case& test, double memory_limit) {
    reset_peak_memory(worker().pid());
    const MemoryGuard guard(worker().pid(), resident_before_ + memory_limit);
    Timing loaded;
    try {
      loaded = worker().load(id_, test);
    } catch (const RunError& error) {
      loaded = {Answer::crashed, fit_for_record(error.what())};
    }
    const double growth = peak_memory(worker().pid()) - resident_before_;
    if (!guard.has_struck() && growth <= memory_limit) return loaded;
    entrant_->series->obstacle = memory_obstacle(std::max(growth, memory_limit), memory_limit);
    entrant_->series->overrun = {Cost::memory, std::max(growth, memory_limit)};
    end_process();
    return loaded;
  }

  void end_process() {
    entrant_->worker->reset();
    out_ = true;
  }

  bool accept(const Timing& timing) {
    if (timing.status == Answer::ok) return true;
    // As many calls again may have come first, to warm up.
    if (timing.timed_out && !entrant_->series->overrun)
      entrant_->series->overrun = {Cost::time, timing.seconds / (2 * samples_.calls)};
    entrant_->series->status = timing.status;
    entrant_->series->reason = timing.reason;
    out_ = true;
    return false;
  }

  // Early calls are slow, so a batch that seems long enough has to show it twice.
  void size_batch(double wanted_seconds) {
    for (int long_batches = 0; wanted_seconds > 0 && long_batches < 2 && samples_.calls < most_calls;) {
      const Timing timing = worker().time(id_, samples_.calls);
      if (!accept(timing)) return;
      call_seconds_ = timing.seconds / samples_.calls;
      if (timing.seconds >= std::max(wanted_seconds, self_warming_seconds)) return;
      if (timing.seconds >= wanted_seconds) {
        ++long_batches;
        continue;
      }
      long_batches = 0;
      const double growth = 1.2 * wanted_seconds / std::max(timing.seconds, wanted_seconds / 10);
      samples_.calls = static_cast<int>(std::min<double>(std::ceil(samples_.calls * growth), most_calls));
    }
  }

  void settle() {
    if (wait_until_idle(worker().pid())) return;
    entrant_->series->restless = true;
    end_process();
  }

  Entrant* entrant_;
  int id_;
  bool out_ = false;
  double resident_before_ = 0;
  // Known only in the restart that sizes the batch.
  double call_seconds_ = 0;
  Samples samples_;
  ThreadMeter thread_meter_;
  std::vector<Tensor> outputs_;
};

}  // namespace

void run_rounds(std::vector<Heat>& heats, const BenchOptions& options, Random& random) {
  const Effort& effort = options.effort;
  std::vector<std::vector<Runner>> runners(heats.size());
  double budget = 0;
  for (int id = 0; id < std::ssize(heats); ++id) {
    for (Entrant& entrant : heats[id].entrants) {
      runners[id].emplace_back(entrant, id);
      budget += effort.budget_seconds;
    }
  }
  const auto in_random_order = [&](auto visit) {
    for (const Index id : random.permutation(std::ssize(heats))) {
      for (const Index i : random.permutation(std::ssize(runners[id]))) visit(runners[id][i], *heats[id].test);
    }
  };
  in_random_order(
      [&](Runner& runner, const Case& test) { runner.prepare(test, effort.batch_seconds, options.memory_limit); });
  for (std::vector<Runner>& rivals : runners) {
    for (Runner& runner : rivals) {
      for (const Runner& rival : rivals) runner.match_batch(rival);
    }
  }

  const Stopwatch spent;
  bool is_last = false;
  for (int round = 1; !is_last; ++round) {
    const double spent_after = spent.seconds() * round / std::max(1, round - 1);
    is_last = round >= effort.most_rounds || (round >= effort.fewest_rounds && spent_after >= budget);
    in_random_order([&](Runner& runner, const Case&) { runner.take_turn(is_last); });
  }
  for (Runner& runner : std::views::join(runners)) runner.finish();
}

WorkerOptions pinned(int threads, double timeout) {
  std::vector<int> cpus = usable_cpus();
  cpus.resize(threads);
  return {.threads = threads, .cpus = cpus, .timeout = timeout, .is_timed = true};
}

}  // namespace assay
