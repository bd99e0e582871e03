#include "bench/rounds.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "bench/auditor.h"
#include "subject/environment.h"

namespace assay {
namespace {

// Only one program is loaded at a time.
constexpr int program_id = 0;
constexpr int most_calls = 1 << 24;
// Beside a batch this long, refilling the caches costs nothing that could be measured.
constexpr double self_warming_seconds = 0.25;

// Does nothing more once its subject has dropped out.
class Runner {
 public:
  explicit Runner(Entrant& entrant) : entrant_(&entrant) {}

  void prepare(const Case& test, double batch_seconds) {
    const Timing loaded = load(test);
    if (!accept(loaded)) return;
    samples_.prepare_seconds = loaded.seconds;
    if (const std::vector<Samples>& earlier = entrant_->series->restarts; earlier.empty()) {
      size_batch(batch_seconds);
    } else {
      samples_.calls = earlier.front().calls;
      batch_seconds_ = std::ranges::min(earlier.front().seconds) * samples_.calls;
    }
    settle();
  }

  void take_turn(bool want_outputs) {
    if (out_) return;
    auditor_.begin_turn(worker().pid());
    if (batch_seconds_ < self_warming_seconds && !accept(worker().time(program_id, samples_.calls))) return;
    Timing timing = worker().time(program_id, samples_.calls, want_outputs);
    if (!accept(timing)) return;
    auditor_.end_turn(worker().pid());
    samples_.seconds.push_back(timing.seconds / samples_.calls);
    outputs_ = std::move(timing.outputs);
    settle();
  }

  void finish() {
    if (*entrant_->worker) worker().unload(program_id);
    if (out_) return;
    samples_.audit = auditor_.audit();
    entrant_->series->restarts.push_back(std::move(samples_));
    entrant_->outputs = std::move(outputs_);
  }

 private:
  Worker& worker() { return entrant_->worker->value(); }

  Timing load(const Case& test) {
    try {
      return worker().load(program_id, test);
    } catch (const RunError& error) {
      return {Answer::crashed, fit_for_record(error.what())};
    }
  }

  bool accept(const Timing& timing) {
    if (timing.status == Answer::ok) return true;
    entrant_->series->status = timing.status;
    entrant_->series->reason = timing.reason;
    out_ = true;
    return false;
  }

  // Early calls are slow, so a batch that seems long enough has to show it twice.
  void size_batch(double wanted_seconds) {
    for (int long_batches = 0; long_batches < 2 && samples_.calls < most_calls;) {
      const Timing timing = worker().time(program_id, samples_.calls);
      if (!accept(timing)) return;
      batch_seconds_ = timing.seconds;
      if (batch_seconds_ >= std::max(wanted_seconds, self_warming_seconds)) return;
      if (batch_seconds_ >= wanted_seconds) {
        ++long_batches;
        continue;
      }
      long_batches = 0;
      const double growth = 1.2 * wanted_seconds / std::max(batch_seconds_, wanted_seconds / 10);
      samples_.calls = static_cast<int>(std::min<double>(std::ceil(samples_.calls * growth), most_calls));
    }
  }

  void settle() {
    if (wait_until_idle(worker().pid())) return;
    entrant_->series->restless = true;
    entrant_->worker->reset();
    out_ = true;
  }

  Entrant* entrant_;
  bool out_ = false;
  double batch_seconds_ = 0;
  Samples samples_;
  Auditor auditor_;
  std::vector<Tensor> outputs_;
};

}  // namespace

void run_rounds(const Case& test, std::vector<Entrant>& entrants, const Effort& effort, Random& random) {
  std::vector<Runner> runners(entrants.begin(), entrants.end());
  const Index count = std::ssize(runners);
  for (const Index i : random.permutation(count)) runners[i].prepare(test, effort.batch_seconds);

  const double budget = effort.budget_seconds * static_cast<double>(count);
  const Stopwatch spent;
  bool is_last = false;
  for (int round = 1; !is_last; ++round) {
    const double spent_after = spent.seconds() * round / std::max(1, round - 1);
    is_last = round >= effort.most_rounds || (round >= effort.fewest_rounds && spent_after >= budget);
    for (const Index i : random.permutation(count)) runners[i].take_turn(is_last);
  }
  for (Runner& runner : runners) runner.finish();
}

}  // namespace assay
