#include "fuzz/hunt.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <future>
#include <set>

#include "base/error.h"
#include "fuzz/composed_forms.h"
#include "fuzz/confirm.h"
#include "subject/machine.h"

namespace assay {
namespace {

using Clock = std::chrono::steady_clock;

// Fixed, because what has been learnt by the time that a form is drawn must not depend on the machine.
constexpr std::size_t forms_in_flight = 4;
constexpr std::chrono::seconds progress_period{10};
// Checks that no drawn case can have, such as derivatives of comparisons, would otherwise never reach `cases`.
constexpr Index most_barren_forms = 1000;

struct Batch {
  std::vector<Drawn> cases;
  // Fewer than the cases where time ran out.
  std::vector<Trial> trials;
};

class Search {
 public:
  Search(const Target& target, std::vector<Worker>& workers, const HuntOptions& options)
      : target_(&target), options_(options), lanes_(lanes_of(workers)), triage_(lanes_[0], options.triage) {
    result_.tallies.resize(workers.size());
    if (target.composed_period == 1)
      std::ranges::copy_if(target.ops, std::back_inserter(pool_), [](const Op* op) { return is_composable(*op); });
  }

  Hunt run() && {
    start_ = last_said_ = Clock::now();
    std::deque<std::future<Batch>> flying;
    for (Index number = 0;;) {
      while (flying.size() < forms_in_flight && wants_more()) flying.push_back(launch(number++));
      if (flying.empty()) break;
      take(flying.front().get());
      flying.pop_front();
    }
    result_.seconds = elapsed();
    result_.topics.assign(topics_.begin(), topics_.end());
    spares_.clear();
    result_.findings = confirm(triage_.suspicions(), lanes_[0], options_.triage, options_.timeout);
    return std::move(result_);
  }

 private:
  std::vector<std::vector<Worker*>> lanes_of(std::vector<Worker>& workers) {
    std::vector<std::vector<Worker*>> lanes(std::min(usable_cpus().size(), forms_in_flight));
    for (Worker& lead : workers) {
      lanes[0].push_back(&lead);
      for (std::size_t k = 1; k < lanes.size(); ++k)
        lanes[k].push_back(&spares_.emplace_back(lead.subject(), WorkerOptions{.timeout = options_.timeout}));
    }
    return lanes;
  }

  [[nodiscard]] double elapsed() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
  [[nodiscard]] bool is_late() const { return options_.seconds > 0 && elapsed() > options_.seconds; }
  [[nodiscard]] bool wants_more() const {
    return !is_late() && (options_.cases == 0 || drawn_ < options_.cases) && barren_ < most_barren_forms;
  }

  std::future<Batch> launch(Index number) {
    Batch batch{draw_cases(*target_, pool_, options_.triage.seed, number)};
    if (options_.cases > 0) batch.cases.resize(std::min(std::ssize(batch.cases), options_.cases - drawn_));
    drawn_ += std::ssize(batch.cases);
    barren_ = batch.cases.empty() ? barren_ + 1 : 0;
    return std::async(std::launch::async, [this, number, batch = std::move(batch)]() mutable {
      const std::vector<Worker*>& lane = lanes_[number % std::ssize(lanes_)];
      for (const Drawn& drawn : batch.cases) {
        if (is_late() && number > 0) break;
        const Trial& trial = batch.trials.emplace_back(
            try_case(drawn.test, queries_of(drawn.test), lane, hunting_options(options_.triage.seed)));
        // Other values will not change that.
        if (std::ranges::count(trial.verdicts, Grade::unsupported, &Verdict::grade) == std::ssize(trial.verdicts))
          break;
      }
      return std::move(batch);
    });
  }

  void take(const Batch& batch) {
    drawn_ -= std::ssize(batch.cases) - std::ssize(batch.trials);
    for (std::size_t c = 0; c < batch.trials.size(); ++c) {
      const std::vector<Verdict>& verdicts = batch.trials[c].verdicts;
      const std::size_t queries = verdicts.size() / result_.tallies.size();
      for (std::size_t i = 0; i < verdicts.size(); ++i) result_.tallies[i / queries].add(verdicts[i]);
      const Form& form = batch.cases[c].form;
      const bool was_checked = std::ranges::any_of(verdicts, is_checked, &Verdict::grade);
      if (was_checked && form.calls.size() <= 1 && topics_.insert(form.topic()).second) add_to_pool(form);
      triage_.consider(batch.cases[c], batch.trials[c], ++result_.cases);
    }
    if (Clock::now() - last_said_ < progress_period) return;
    last_said_ = Clock::now();
    fmt::print(stderr, "assay: {:.0f} s, {} cases, {} findings to confirm\n", elapsed(), result_.cases,
               triage_.suspicions().size());
  }

  // A program with one op that the subject lacks would test nothing.
  void add_to_pool(const Form& form) {
    if (target_->composed_period > 1 && is_composable(*form.calls[0].op)) pool_.push_back(form.calls[0].op);
  }

  const Target* target_;
  HuntOptions options_;
  std::deque<Worker> spares_;
  // Each has a worker for each subject.
  std::vector<std::vector<Worker*>> lanes_;
  Triage triage_;
  std::vector<const Op*> pool_;
  std::set<std::string> topics_;
  Hunt result_;
  Index drawn_ = 0;
  Index barren_ = 0;
  Clock::time_point start_;
  Clock::time_point last_said_;
};

}  // namespace

Hunt hunt(const Target& target, std::vector<Worker>& workers, const HuntOptions& options) {
  return Search(target, workers, options).run();
}

}  // namespace assay
