#include "fuzz/hunt.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <future>
#include <map>
#include <set>

#include "base/error.h"
#include "base/progress.h"
#include "base/stopwatch.h"
#include "fuzz/composed_forms.h"
#include "fuzz/confirm.h"
#include "fuzz/interruption.h"
#include "fuzz/outline.h"
#include "host/allocator.h"
#include "host/machine.h"

namespace assay {
namespace {

// Not the number of cores: a form's cases depend on the results that are in by then, and must be the same everywhere.
constexpr std::size_t forms_in_flight = 4;
// Cases of more work than this take gigabytes each and keep every core busy, so they run one at a time.
constexpr double most_shared_work = 5e7;
// The share of the time that shrinking may take, so that a subject with many faults is still searched.
constexpr double shrinking_share = 1.0 / 3;
// The hunt ends after this many forms in a row without a case, as when only derivatives of comparisons are asked for.
constexpr Index most_barren_forms = 1000;
// The most that `least_cases` may prolong a search, as a multiple of its seconds.
constexpr double overtime = 6;
// A module's parameters make even its smallest cases slow, so that its hunt would always take the longest.
constexpr double module_overtime = 2;

// While a kernel's values have all been zero, as behind a threshold, its ordinary inputs grow by steps up to a bound.
constexpr double gain_step = 4;
constexpr double most_gain = 64;

bool has_nonzero(const Answer& answer) {
  return std::ranges::any_of(answer.tensors, [](const Tensor& tensor) { return largest_magnitude(tensor) > 0; });
}

bool has_only_large_cases(const Target& target) {
  return target.kernel && target.kernel->least_work > most_shared_work;
}

struct Batch {
  std::vector<Drawn> cases;
  // Fewer than the cases where time ran out.
  std::vector<GradedCase> graded_cases;
};

class Search {
 public:
  Search(const Target& target, std::vector<Worker>& workers, const HuntOptions& options)
      : target_(target), options_(options), lanes_(lanes_of(workers)), triage_(lanes_[0], options.triage) {
    result_.tallies.resize(workers.size());
    result_.reaches.resize(workers.size());
    set_deadline();
    if (target.composed_period == 1)
      std::ranges::copy_if(target.ops, std::back_inserter(pool_), [](const Op* op) { return is_composable(*op); });
  }

  Hunt run() && {
    clock_ = {};
    std::deque<std::future<Batch>> flying;
    for (Index number = 0;;) {
      // A kernel's first case runs alone. If it fails, the others skip their large derivatives, which can save minutes.
      const bool is_alone = (target_.kernel && number == 0) || has_only_large_cases(target_);
      const std::size_t room = is_alone ? 1 : forms_in_flight;
      while (flying.size() < room && wants_more()) flying.push_back(launch(number++));
      if (flying.empty()) break;
      take(flying.front().get());
      flying.pop_front();
    }
    result_.seconds = elapsed();
    say_what_was_missed();
    result_.topics.assign(topics_.begin(), topics_.end());
    ask_for_checks();
    spares_.clear();
    while (triage_.backlog() > 0) shrink_next();
    result_.findings = confirm(std::move(triage_).candidates(), lanes_[0], options_.triage, options_.timeout);
    clear_progress();
    return std::move(result_);
  }

 private:
  std::vector<std::vector<Worker*>> lanes_of(std::vector<Worker>& workers) {
    const std::size_t count = has_only_large_cases(target_) ? 1 : std::min(usable_cpus().size(), forms_in_flight);
    std::vector<std::vector<Worker*>> lanes(count);
    for (Worker& worker : workers) {
      lanes[0].push_back(&worker);
      for (std::size_t k = 1; k < lanes.size(); ++k) lanes[k].push_back(&spares_.emplace_back(worker.another()));
    }
    return lanes;
  }

  [[nodiscard]] double elapsed() const { return clock_.seconds(); }
  [[nodiscard]] bool is_late() const { return is_interrupted() || (deadline_ > 0 && elapsed() > deadline_); }
  [[nodiscard]] bool wants_more() const {
    return !is_late() && (options_.cases == 0 || drawn_ < options_.cases) && barren_ < most_barren_forms;
  }

  [[nodiscard]] bool has_found_something() const { return triage_.backlog() + triage_.candidate_count() > 0; }

  [[nodiscard]] bool is_too_soon() const { return result_.cases < options_.least_cases && !has_found_something(); }

  // Whether a kernel that returns zeros would have passed the check so far.
  [[nodiscard]] bool is_blank(Check check) const {
    return target_.kernel && answered_checks_.contains(check) && !checks_with_signal_.contains(check);
  }

  void set_deadline() {
    const bool is_module = target_.kernel && target_.kernel->parameter_count() > 0;
    const double prolonging = !is_too_soon() ? 1 : is_module ? module_overtime : overtime;
    const bool seeks_signal = is_blank(Check::value) && target_.gain < most_gain && !has_found_something();
    deadline_ = options_.seconds * (seeks_signal ? overtime : prolonging);
  }

  void say_what_was_missed() const {
    if (has_found_something() || is_interrupted()) return;
    if (is_too_soon() && is_late()) {
      tell(
          "assay: time ran out after {0} of the {1} cases that try every size and kind of values; --cases {1} "
          "runs them all\n",
          result_.cases, options_.least_cases);
    }
    for (const Check check : target_.checks) {
      if (is_blank(check))
        tell("assay: the right {} was zero in every case, so zeros would pass too\n", name_of(check));
    }
  }

  // A check that no case had is a shortfall, unless it is a derivative of comparisons that nobody named.
  void ask_for_checks() {
    for (const Worker* worker : lanes_[0]) {
      for (const Check check : target_.checks) {
        if (check == Check::value || target_.are_checks_named || has_derivatives_)
          result_.coverage.ask(worker->subject().label, check);
      }
    }
  }

  std::future<Batch> launch(Index number) {
    Batch batch{draw_cases(target_, pool_, options_.triage.seed, number)};
    for (Drawn& drawn : batch.cases) {
      spare_slow_checks(drawn);
      demand_known_rules(drawn.test);
    }
    std::erase_if(batch.cases, [](const Drawn& drawn) { return drawn.test.checks.empty(); });
    if (options_.cases_of_form > 0) batch.cases.resize(std::min(std::ssize(batch.cases), options_.cases_of_form));
    if (options_.cases > 0) batch.cases.resize(std::min(std::ssize(batch.cases), options_.cases - drawn_));
    drawn_ += std::ssize(batch.cases);
    barren_ = batch.cases.empty() ? barren_ + 1 : 0;
    return std::async(std::launch::async, [this, number, batch = std::move(batch)]() mutable {
      const std::vector<Worker*>& lane = lanes_[number % std::ssize(lanes_)];
      for (const Drawn& drawn : batch.cases) {
        if (is_late() && number > 0) break;
        const GradedCase& graded = batch.graded_cases.emplace_back(
            try_case(drawn.test, queries_of(drawn.test), lane, hunting_options(options_.triage.seed)));
        // If all is unsupported, the form's other cases will be too.
        if (std::ranges::count(graded.verdicts, Grade::unsupported, &Verdict::grade) == std::ssize(graded.verdicts))
          break;
        if (std::ranges::any_of(graded.verdicts, timed_out)) break;
      }
      return std::move(batch);
    });
  }

  void take(const Batch& batch) {
    drawn_ -= std::ssize(batch.cases) - std::ssize(batch.graded_cases);
    for (std::size_t c = 0; c < batch.graded_cases.size(); ++c) {
      const std::vector<Verdict>& verdicts = batch.graded_cases[c].verdicts;
      count(batch.cases[c], batch.graded_cases[c]);
      const Form& form = batch.cases[c].form;
      const bool was_checked = std::ranges::any_of(verdicts, is_checked, &Verdict::grade);
      if (was_checked && form.calls.size() <= 1 && topics_.insert(form.topic()).second) add_to_pool(form);
      note_slow_checks(form, batch.graded_cases[c]);
      triage_.consider(batch.cases[c], batch.graded_cases[c], ++result_.cases);
    }
    if (is_blank(Check::value)) target_.gain = std::min(gain_step * target_.gain, most_gain);
    set_deadline();
    while (triage_.backlog() > 0 && (options_.seconds == 0 || shrinking_ < shrinking_share * elapsed())) shrink_next();
    report_progress();
  }

  void count(const Drawn& drawn, const GradedCase& graded) {
    const std::size_t queries = graded.verdicts.size() / result_.tallies.size();
    for (std::size_t i = 0; i < graded.verdicts.size(); ++i) {
      const Response& response = graded.responses[i];
      result_.tallies[i / queries].add(graded.verdicts[i]);
      if (is_decided(graded.verdicts[i].grade)) {
        answered_checks_.insert(response.query.check);
        if (is_blank(response.query.check) && has_nonzero(response.answer))
          checks_with_signal_.insert(response.query.check);
      }
      result_.coverage.add(drawn.test, response.worker->subject().label, response.query.check, graded.verdicts[i]);
    }
    for (std::size_t s = 0; s < result_.reaches.size(); ++s)
      result_.reaches[s].add(drawn, std::span(graded.verdicts).subspan(s * queries, queries));
    has_derivatives_ |= is_differentiable(drawn.test);
  }

  void shrink_next() {
    // Some of the time is kept for failures that are yet to come.
    constexpr double expected = 8;
    const double left = shrinking_share * options_.seconds - shrinking_;
    const double share = std::max(left / (static_cast<double>(triage_.backlog()) + expected), 1.0);
    const Stopwatch spent;
    triage_.investigate_next(options_.seconds > 0 ? share : longest_shrinking);
    shrinking_ += spent.seconds();
    report_progress();
  }

  void report_progress() {
    const double share =
        std::max(deadline_ > 0 ? elapsed() / deadline_ : 0,
                 options_.cases > 0 ? static_cast<double>(result_.cases) / static_cast<double>(options_.cases) : 0);
    const std::string news =
        fmt::format("{} cases, {} failures", result_.cases, triage_.backlog() + triage_.candidate_count());
    if (share > 0 && draw_progress(news, share, elapsed() * std::max(1 / share - 1, 0.0))) return;
    if (elapsed() - last_said_ < progress_period) return;
    last_said_ = elapsed();
    tell("assay: {:.0f} s, {} cases, {} failures to shrink, {} findings to confirm\n", elapsed(), result_.cases,
         triage_.backlog(), triage_.candidate_count());
  }

  // A derivative that timed out would do so again, and take the time of all the rest.
  void note_slow_checks(const Form& form, const GradedCase& graded) {
    for (std::size_t i = 0; i < graded.verdicts.size(); ++i) {
      const int order = derivative_order(graded.responses[i].query.check);
      if (order == 0 || !timed_out(graded.verdicts[i])) continue;
      int& lowest = slow_orders_.try_emplace(form.topic(), order).first->second;
      lowest = std::min(lowest, order);
    }
  }

  void spare_slow_checks(Drawn& drawn) const {
    // A kernel that has failed cannot pass, so a large derivative is no longer worth its time.
    if (target_.kernel && has_found_something() && derivative_work(drawn.test) > wide_work)
      std::erase_if(drawn.test.checks, derivative_order);
    std::vector<std::string> topics = ops_used(drawn.test.program);
    topics.push_back(drawn.form.topic());
    for (const std::string& topic : topics) {
      if (const auto slow = slow_orders_.find(topic); slow != slow_orders_.end())
        std::erase_if(drawn.test.checks, [&](Check check) { return derivative_order(check) >= slow->second; });
    }
  }

  // A kernel that has a backward rule on some inputs fails where it lacks one, as on a fast path that drops autograd.
  void demand_known_rules(Case& test) const {
    const auto is_known = [&](Check check) { return check == Check::value || answered_checks_.contains(check); };
    if (target_.kernel && std::ranges::all_of(test.checks, is_known)) test.are_checks_named = true;
  }

  // Only ops that a subject has run join the pool, since a program with one unsupported op would test nothing.
  void add_to_pool(const Form& form) {
    if (target_.composed_period > 1 && is_composable(*form.calls[0].op)) pool_.push_back(form.calls[0].op);
  }

  Target target_;
  HuntOptions options_;
  std::deque<Worker> spares_;
  // Each lane runs one form at a time, and has a worker for each subject.
  std::vector<std::vector<Worker*>> lanes_;
  Triage triage_;
  std::vector<const Op*> pool_;
  std::set<std::string> topics_;
  std::set<Check> answered_checks_;
  std::set<Check> checks_with_signal_;
  Hunt result_;
  Index drawn_ = 0;
  Index barren_ = 0;
  // By topic, the lowest order of derivative that has timed out.
  std::map<std::string, int> slow_orders_;
  bool has_derivatives_ = false;
  Stopwatch clock_;
  // In seconds of `clock_`. Zero for none.
  std::atomic<double> deadline_ = 0;
  double shrinking_ = 0;
  double last_said_ = 0;
};

}  // namespace

std::vector<MemoryLayout> every_layout() {
  std::vector layouts(all_layouts.begin(), all_layouts.end());
  layouts.push_back(MemoryLayout::expanded);
  return layouts;
}

std::vector<MemoryLayout> offered_layouts(std::vector<MemoryLayout> layouts, const std::vector<Worker>& workers) {
  std::erase_if(layouts, [&](MemoryLayout layout) {
    const auto offers = [&](const Worker& each) { return std::ranges::count(each.identity().layouts, layout) > 0; };
    return layout != MemoryLayout::compact && std::ranges::none_of(workers, offers);
  });
  return layouts;
}

Target library_target(std::vector<const Op*> ops, const std::vector<Dtype>& dtypes, const std::vector<Check>& checks,
                      const std::vector<Worker>& workers) {
  const int composed_period = ops.size() == op_table().size() ? usual_composed_period : 0;
  std::erase_if(ops, [&](const Op* op) { return !takes_any(*op, dtypes); });
  return {ops, composed_period, std::nullopt, dtypes, checks, offered_layouts(every_layout(), workers)};
}

Hunt hunt(const Target& target, std::vector<Worker>& workers, const HuntOptions& options) {
  keep_freed_memory();
  if (has_only_large_cases(target)) keep_all_freed_memory();
  return Search(target, workers, options).run();
}

}  // namespace assay
