#include "mend/speed_proof.h"

#include <cmath>

#include "base/stopwatch.h"
#include "bench/control.h"
#include "bench/rounds.h"
#include "bench/verifier.h"
#include "exam/responses.h"
#include "mend/job.h"
#include "report/gap_text.h"
#include "report/timings.h"
#include "workflow/gaps.h"
#include "workflow/rerun.h"

namespace assay {
namespace {

enum Side : std::uint8_t { head_side, base_side, rival_side };

// A factor this near to 1 keeps a tensor's bounds too.
std::vector<Tensor> unseen_inputs(std::vector<Tensor> inputs, Random& random) {
  for (Tensor& input : inputs) scale_floats(input, random.uniform(1 - 0x1p-5, 1));
  return inputs;
}

class SpeedProof {
 public:
  SpeedProof(const History& history, const TrackedFinding& finding, const Subject& base, const Subject& head,
             std::uint64_t seed)
      : stored_(&finding.latest->gap),
        subjects_{head, base, subject_for(finding.baseline(), {})},
        options_{.threads = stored_->threads,
                 .seed = seed,
                 .pairs = {{head_side, base_side}, {base_side, rival_side}, {head_side, rival_side}}},
        random_(seed, "unseen inputs") {
    validate(options_);
    for (const Gap::Entry& entry : stored_->entries) {
      Case test = stored_workload(history, finding, entry).test;
      test.inputs = unseen_inputs(std::move(test.inputs), random_);
      workloads_.push_back({.test = std::move(test), .regime = stored_->regime});
    }
  }

  std::vector<GateItem> run(Run& run) && {
    measurements_ = benchmark_into(run, workloads_, subjects_, options_).measurements;
    gaps_ = gaps_in(measurements_);
    for (std::size_t i = 0; i < measurements_.size(); ++i) {
      if (const std::optional<Verdict>& verdict = measurements_[i].series[head_side].verification)
        run.coverage().add(workloads_[i].test, subjects_[head_side].label, Check::value, *verdict);
    }
    std::vector<GateItem> items{gap_before(), gain()};
    if (items.back().outcome == GateItem::passed && stored_->cost == Cost::time)
      items.push_back(gain_on_unseen_inputs());
    return items;
  }

 private:
  // The stored gap's question, asked of two of these sides. Null where a ladder has too few rungs left.
  [[nodiscard]] const Gap* gap_between(Side slower, Side faster) const {
    const auto found = std::ranges::find_if(gaps_, [&](const Gap& each) {
      return each.slower == subjects_[slower].label && each.faster == subjects_[faster].label &&
             each.cost == stored_->cost && each.topic == stored_->topic;
    });
    return found == gaps_.end() ? nullptr : &*found;
  }

  [[nodiscard]] std::optional<bool> is_shown(Side slower, Side faster) const {
    const Gap* gap = gap_between(slower, faster);
    return gap == nullptr ? std::nullopt : gap->is_shown;
  }

  [[nodiscard]] std::string evidence(Side slower, Side faster) const {
    const Gap* gap = gap_between(slower, faster);
    if (gap != nullptr && gap->is_shown == true) {
      std::string text = gap_statement(*gap, gap->slower, gap->faster);
      // The callers go on with the sentence, or end it themselves.
      if (text.ends_with('.')) text.pop_back();
      return text;
    }
    const Comparison each = compare(measurements_.at(stored_->last), slower, faster);
    if (!each.ratio) return each.reason;
    return fmt::format("{} takes {} times the time of {}, {}", each.subject.label, interval_text(*each.ratio),
                       each.baseline.label, verdict_text(each));
  }

  [[nodiscard]] GateItem gap_before() const {
    const std::optional<bool> shown = is_shown(base_side, rival_side);
    return {stage::before, stored_->topic,
            !shown   ? GateItem::unverified
            : *shown ? GateItem::passed
                     : GateItem::blocked,
            (shown == true ? "" : "the gap does not show without the patch: ") + evidence(base_side, rival_side)};
  }

  [[nodiscard]] GateItem gain() const {
    const auto item = [&](GateItem::Outcome outcome, std::string detail) {
      return GateItem{stage::speed, stored_->topic, outcome, std::move(detail)};
    };
    for (const Measurement& each : measurements_) {
      const Comparison with_base = compare(each, head_side, base_side);
      const bool has_overrun = each.series[head_side].overrun.has_value();
      if (!with_base.subject.seconds && (!has_overrun || with_base.baseline.seconds))
        return item(GateItem::blocked,
                    fmt::format("{} has no time with the patch: {}", each.workload, with_base.subject.problem));
    }
    const bool is_closed = is_shown(head_side, rival_side) == false;
    if (is_shown(base_side, head_side) != true && (!is_closed || stored_->is_plain()))
      return item(GateItem::blocked, "no speed-up is shown: " + evidence(head_side, base_side));
    const Control control = control_of(measurements_).value();
    const double drift = is_gap(control.verdict) ? std::max(control.ratio.estimate, 1 / control.ratio.estimate) : 1;
    const std::string detail = fmt::format("{}. The gap {}: {}. The control took {} times its own time",
                                           evidence(base_side, head_side), is_closed ? "is closed" : "is narrower",
                                           evidence(head_side, rival_side), interval_text(control.ratio));
    if (stored_->is_plain() && gap_between(base_side, head_side)->ratio.estimate < least_gap * drift)
      return item(GateItem::unverified, "the machine's speed changed by as much as the gain: " + detail);
    return item(GateItem::passed, detail);
  }

  // The seconds of single calls, each on new inputs, by side and in blocks. The base is left out if it has no time.
  struct UnseenCalls {
    std::array<Times, 2> seconds;
    std::string problem;
    bool is_wrong = false;
  };

  UnseenCalls time_unseen_calls(const Measurement& measurement, Case test, std::size_t sides) {
    constexpr int processes = 3;
    constexpr int most_blocks = 8;
    constexpr int block_calls = 5;
    constexpr double process_seconds = 5;
    const std::vector<Tensor> inputs = test.inputs;
    UnseenCalls calls;
    for (int process = 0; process < processes; ++process) {
      std::vector<Worker> workers;
      for (std::size_t side = 0; side < sides; ++side)
        workers
            .emplace_back(in_measured_mode(subjects_[side], measurement.series[side].mode), pinned(options_.threads, 0))
            .load(0, test);
      const Stopwatch spent;
      Answer last;
      for (int call = 0;
           call < most_blocks * block_calls && (call % block_calls != 0 || spent.seconds() < process_seconds); ++call) {
        test.inputs = unseen_inputs(inputs, random_);
        for (const Index side : random_.permutation(std::ssize(workers))) {
          Timing timing = workers[side].time_on(0, test.inputs);
          if (timing.status != Answer::ok)
            return {.problem = timing.reason, .is_wrong = timing.status == Answer::crashed && side == head_side};
          if (call % block_calls == 0) calls.seconds.at(side).emplace_back();
          calls.seconds.at(side).back().push_back(timing.seconds);
          if (side == head_side) last.tensors = std::move(timing.outputs);
        }
      }
      const Verdict verdict =
          grade_all(test, {{workers.data(), Query{}, std::move(last)}}, {options_.seed, options_.effort.work_limit})
              .at(0);
      if (!is_decided(verdict.grade) || fails(verdict.grade))
        return {.problem = fmt::format("its outputs are {}: {}", name_of(verdict.grade), describe(verdict)),
                .is_wrong = fails(verdict.grade)};
      // The next process must be loaded with inputs that it is not then timed on.
      test.inputs = inputs;
    }
    return calls;
  }

  // A benchmark repeats one call, so a cache of results would win it. Half of the gain, in logarithms, must survive.
  GateItem gain_on_unseen_inputs() {
    const Gap* shown = gap_between(base_side, head_side);
    const auto measurement = std::ranges::find(measurements_, (shown != nullptr ? shown : stored_)->entry().workload,
                                               &Measurement::workload);
    const Comparison repeated = compare(*measurement, base_side, head_side);
    const std::optional<Overrun>& overrun = measurement->series[base_side].overrun;
    const Case& test = workloads_[measurement - measurements_.begin()].test;
    GateItem item{stage::speed, test.name + " on new inputs in every call", GateItem::unverified};
    if (unseen_inputs(test.inputs, random_) == test.inputs || !repeated.baseline.seconds ||
        (!repeated.ratio && !overrun)) {
      item.detail = "the workload has no inputs to vary, or no time";
      return item;
    }
    UnseenCalls calls = time_unseen_calls(*measurement, test, repeated.ratio ? 2 : 1);
    if (!calls.problem.empty())
      return {item.stage, item.name, calls.is_wrong ? GateItem::blocked : GateItem::unverified, calls.problem};
    if (!repeated.ratio)
      calls.seconds[base_side] = mapped(calls.seconds[head_side],
                                        [&](const auto& block) { return std::vector(block.size(), overrun->least); });
    const Interval gain = ratio_interval(calls.seconds[base_side], calls.seconds[head_side]);
    const double claimed = repeated.ratio ? repeated.ratio->estimate : overrun->least / *repeated.baseline.seconds;
    item.detail = fmt::format("it is {} times as fast on new inputs, and {} times on repeated ones",
                              interval_text(gain), ratio_text(claimed));
    if (gain.low > std::sqrt(claimed)) item.outcome = GateItem::passed;
    if (gain.high < std::sqrt(claimed))
      item = {item.stage, item.name, GateItem::blocked, "the gain comes from caching results: " + item.detail};
    return item;
  }

  const Gap* stored_;
  std::vector<Subject> subjects_;
  BenchOptions options_;
  Random random_;
  std::vector<Workload> workloads_;
  std::vector<Measurement> measurements_;
  std::vector<Gap> gaps_;
};

}  // namespace

std::vector<GateItem> speed_items(const History& history, const TrackedFinding& gap, const Subject& base,
                                  const Subject& head, std::uint64_t seed, Run& run) {
  return SpeedProof(history, gap, base, head, seed).run(run);
}

}  // namespace assay
