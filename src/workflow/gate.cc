#include "workflow/gate.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/json.h"
#include "base/progress.h"
#include "bench/control.h"
#include "fuzz/hunt.h"
#include "judge/examination.h"
#include "oracle/op_names.h"
#include "report/digest.h"
#include "report/timings.h"
#include "workflow/gaps.h"
#include "workflow/replay.h"
#include "workflow/support.h"

namespace assay {
namespace {

// The head is the first subject, and the base the second.
class Gate {
 public:
  // All that can be wrong with the policy shows here, before anything is installed.
  Gate(const Subject& base, const Subject& head, const GatePolicy& policy, std::uint64_t seed, Run& run)
      : subjects_{head, base}, policy_(&policy), seed_(seed), run_(&run) {
    for (const std::string& location : policy.databases) databases_.emplace_back(location);
    if (!policy.manifest.empty()) {
      declared_ = read_json(policy.manifest);
      within(policy.manifest.string(), [&] { validate_manifest(declared_); });
    }
    add_workloads("overhead", policy.overhead);
    add_workloads("benchmarks", policy.benchmarks);
  }

  std::vector<GateItem> run() && {
    std::vector<Worker> workers = start_workers(subjects_);
    for (const Worker& worker : workers) run_->add_subject(worker.subject(), worker.identity());
    const SupportSurvey survey = check_oracles(workers);
    if (!declared_.is_null()) check_support(survey.manifest(workers[0]));
    if (policy_->hunt_cases > 0) search(workers);
    workers.clear();
    if (!workloads_.empty()) time();
    return std::move(items_);
  }

 private:
  void add_workloads(const char* stage, const TimingPolicy& timing) {
    for (const std::string& spec : timing.workloads) {
      for (Workload& workload : within(stage, [&] { return find_workloads(spec, {.seed = seed_}); })) {
        workloads_.push_back(std::move(workload));
        thresholds_.emplace_back(stage, timing.threshold);
      }
    }
  }

  [[nodiscard]] GateItem unless_waived(GateItem item, Waivers::Facts facts) const {
    facts["subject"] = subjects_[0].label;
    const std::string reason = policy_->waivers.reason_for(facts);
    if (item.outcome != GateItem::blocked || reason.empty()) return item;
    return {item.stage, item.name, GateItem::waived, reason + ": " + item.detail};
  }

  [[nodiscard]] GateItem compare(const std::string& op, const Case& test, const CheckResult& head,
                                 const CheckResult& base) const {
    const Grade grade = head.verdict.grade;
    GateItem item{"oracles", op, is_checked(grade) ? GateItem::passed : GateItem::skipped};
    const bool is_lost = grade == Grade::unsupported && is_checked(base.verdict.grade) && !fails(base.verdict.grade);
    if (fails(grade) || is_lost) item.outcome = fails(base.verdict.grade) ? GateItem::known : GateItem::blocked;
    if (item.outcome != GateItem::passed) {
      item.detail = fmt::format("{}: {} is {}, and was {}. {}", test.name, query_text(head.query), name_of(grade),
                                name_of(base.verdict.grade), describe(head.verdict));
    }
    return unless_waived(item, {{"op", op},
                                {"check", std::string(name_of(head.query.check))},
                                {"grade", std::string(name_of(grade))},
                                {"dtype", std::string(name_of(main_dtype(test)))}});
  }

  SupportSurvey check_oracles(std::vector<Worker>& workers) {
    std::map<std::string, GateItem> worst;
    const auto take = [&](const std::string& op, const Case& test, const std::vector<CheckResult>& results) {
      const std::string file = run_->add_checks(test, results, op);
      const std::size_t queries = results.size() / 2;
      for (std::size_t i = 0; i < queries; ++i) {
        GateItem item = compare(op, test, results[i], results[queries + i]);
        if (fails(results[i].verdict.grade)) item.file = file;
        // An op is skipped only if all of it is.
        const auto rank = [](const GateItem& each) { return each.outcome == GateItem::skipped ? -1 : each.outcome; };
        if (GateItem& kept = worst.try_emplace(op, item).first->second; rank(item) > rank(kept)) kept = item;
      }
    };
    SupportSurvey survey;
    const BuiltinCases builtin = builtin_cases(policy_->ops, policy_->breadth, seed_);
    Progress progress("cases", builtin.cases.size());
    examine(builtin.cases, workers, {.seed = seed_}, [&](std::size_t i, const std::vector<CheckResult>& results) {
      take(builtin.origins[i].first->name, builtin.cases[i], results);
      survey.add(builtin.origins[i], std::span(results).first(results.size() / 2));
      progress.advance();
    });
    for (const Database& database : databases_) {
      const int broken = replay(database, workers, {.judging = {.seed = seed_}},
                                [&](const Case& test, const OracleRecord& record, const auto& results) {
                                  take(table_name(record.op), test, results);
                                });
      if (broken > 0) throw InputError("{} has {} broken lines", database.root().string(), broken);
    }
    if (std::ranges::all_of(worst, [](const auto& each) { return each.second.outcome == GateItem::skipped; }))
      throw RunError("nothing was checked: {} supports none of the policy's ops", subjects_[0].label);
    for (const auto& [op, item] : worst) items_.push_back(item);
    return survey;
  }

  void check_support(const Json& measured) {
    const std::size_t before = items_.size();
    for (const Json& each : manifest_differences(declared_, measured, policy_->ops, policy_->breadth.dtypes)) {
      if (std::ranges::count(policy_->breadth.checks, parse_check(as_text(each["check"]))) == 0) continue;
      const Waivers::Facts facts{{"op", each["op"]}, {"dtype", each["dtype"]}, {"check", each["check"]}};
      items_.push_back(unless_waived(
          {"support", fmt::format("{} {} {}", facts.at("op"), facts.at("dtype"), facts.at("check")), GateItem::blocked,
           fmt::format("declared {}, but is {}", as_text(each["declared"]), as_text(each["measured"]))},
          facts));
    }
    if (items_.size() == before) items_.push_back({"support", "the manifest", GateItem::passed, "every cell matches"});
  }

  // Only what the base gets right is shrunk, so an old fault cannot hide a new one of the same op.
  void search(std::vector<Worker>& workers) {
    const Target target = library_target(policy_->ops, policy_->breadth.dtypes, policy_->breadth.checks, workers);
    const Hunt found = hunt(target, workers, {.cases = policy_->hunt_cases, .triage = {seed_, false, true}});
    run_->add_search({{"cases", found.cases}, {"seconds", found.seconds}, {"ops", found.topics}}, found.tallies);
    const std::size_t before = items_.size();
    for (Finding finding : found.findings) {
      if (finding.result.subject != subjects_[0].label) continue;
      finding.waiver = policy_->waivers.reason_for(finding);
      const std::string file = run_->add_finding(finding);
      const std::string check = query_text(finding.result.query);
      items_.push_back({"hunt",
                        fmt::format("{} {} on {} of {}", finding.op, check, finding.trigger, name_of(finding.dtype)),
                        finding.waiver.empty() ? GateItem::blocked : GateItem::waived,
                        fmt::format("{}{}{} is {}, and was ok. {}", finding.waiver, finding.waiver.empty() ? "" : ": ",
                                    check, name_of(finding.result.verdict.grade), describe(finding.result.verdict)),
                        file});
    }
    if (items_.size() > before) return;
    items_.push_back(
        {"hunt", fmt::format("{} cases", found.cases), GateItem::passed,
         fmt::format("nothing new failed; they reached {} of {} ops", found.topics.size(), target.ops.size())});
  }

  [[nodiscard]] GateItem judge_timing(const Comparison& each, const std::string& stage, double threshold) const {
    GateItem item{stage, each.workload, GateItem::skipped, each.reason};
    if (each.ratio) {
      const bool is_over = each.ratio->estimate > threshold && each.verdict == Speed::slower && each.is_confirmed();
      item.outcome = is_over ? GateItem::blocked : each.ratio->high <= threshold ? GateItem::passed : GateItem::skipped;
      item.detail =
          fmt::format("{} times the base's time, {}; {} is allowed{}", interval_text(*each.ratio), verdict_text(each),
                      threshold, item.outcome == GateItem::skipped ? ", which is undecided" : "");
    } else if (each.baseline.problem.empty()) {
      item.outcome = GateItem::blocked;
    } else if (each.subject.failed) {
      item.outcome = each.baseline.failed ? GateItem::known : GateItem::blocked;
    }
    return unless_waived(item, {{"workload", each.workload}});
  }

  void time() {
    BenchOptions options{.seed = seed_};
    options.effort.restarts = policy_->restarts;
    const Benchmark benchmark = benchmark_into(*run_, workloads_, subjects_, options);
    const std::vector<Comparison> comparisons = comparisons_in(benchmark);
    for (std::size_t i = 0; i < comparisons.size(); ++i)
      items_.push_back(judge_timing(comparisons[i], thresholds_[i].first, thresholds_[i].second));
    if (const std::optional<Control> control = control_of(benchmark.measurements)) {
      items_.push_back({"control", "a fixed kernel", control->is_steady() ? GateItem::passed : GateItem::skipped,
                        fmt::format("{} times its own time; the machine was {}", interval_text(control->ratio),
                                    control->is_steady() ? "steady" : "unsteady")});
    }
  }

  std::vector<Subject> subjects_;
  const GatePolicy* policy_;
  std::uint64_t seed_;
  Run* run_;
  std::vector<Database> databases_;
  Json declared_;
  std::vector<Workload> workloads_;
  // By workload, its stage and its threshold.
  std::vector<std::pair<std::string, double>> thresholds_;
  std::vector<GateItem> items_;
};

}  // namespace

std::vector<GateItem> gate(const Subject& base, const Subject& head, const GatePolicy& policy, std::uint64_t seed,
                           Run& run) {
  return Gate(base, head, policy, seed, run).run();
}

}  // namespace assay
