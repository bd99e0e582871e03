#include "workflow/gate.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/progress.h"
#include "exam/carry_over.h"
#include "exam/examination.h"
#include "fuzz/hunt.h"
#include "oracle/op_names.h"
#include "record/digest.h"
#include "workflow/gate_sweep.h"
#include "workflow/gate_timing.h"
#include "workflow/regression.h"
#include "workflow/replay.h"
#include "workflow/support.h"

namespace assay {
namespace {

// The head is the first subject, and the base the second.
class Gate {
 public:
  // All that can be wrong with the policy shows here, before anything is installed.
  Gate(const Subject& base, const Subject& head, const GatePolicy& policy, std::uint64_t seed, Run& run)
      : subjects_{head, base}, policy_(&policy), seed_(seed), run_(&run), timing_(policy, seed) {
    for (const std::string& location : policy.databases) databases_.emplace_back(location);
    if (!policy.manifest.empty()) declared_ = read_manifest(policy.manifest);
  }

  std::vector<GateItem> run() && {
    std::vector<Worker> workers = start_workers(subjects_);
    for (const Worker& worker : workers) run_->add_subject(worker.subject(), worker.identity());
    run_->coverage().require(subjects_[0].label);
    const SupportSurvey survey = check_oracles(workers);
    if (declared_) check_support(survey.manifest(workers[0]));
    if (policy_->hunt_cases > 0) {
      std::ranges::move(sweep_items(plan_, workers, policy_->waivers, seed_, *run_), std::back_inserter(items_));
      search(workers);
    }
    check_carry_over(workers);
    workers.clear();
    std::ranges::move(timing_.items(subjects_, *run_), std::back_inserter(items_));
    if (const std::string shortfall = run_->coverage().shortfall(); !shortfall.empty())
      items_.push_back({"coverage", "every check", GateItem::unverified, shortfall});
    return std::move(items_);
  }

 private:
  // Grades the head against the base on one case, and keeps the op's worst item so far.
  void take(const std::string& op, const Case& test, const std::vector<CheckResult>& results) {
    std::string file = run_->add_checks(test, results, op);
    const std::size_t queries = results.size() / 2;
    for (std::size_t i = 0; i < queries; ++i) {
      const CheckResult& head = results[i];
      const CheckResult& base = results[queries + i];
      GateItem::Outcome outcome = outcome_of(head.verdict, base.verdict);
      const bool is_undecided = outcome == GateItem::skipped && head.verdict.grade == Grade::undecided;
      if (is_undecided) outcome = GateItem::unverified;
      GateItem item = item_of({"oracles", op, outcome}, test, head, base, policy_->waivers);
      // An op is skipped only if all its checks are, and unverified if those that are not skipped are all undecided.
      const int rank = is_undecided ? -1 : outcome == GateItem::skipped ? -2 : item.outcome;
      if (const auto kept = worst_.find(op); kept != worst_.end() && kept->second.first >= rank) continue;
      if (outcome == GateItem::blocked && file.empty()) file = run_->add_case(test).first;
      if (outcome == GateItem::blocked || fails(head.verdict.grade)) item.file = file;
      worst_[op] = {rank, std::move(item)};
    }
  }

  // The sweep makes the checks that the head or the base offers.
  void plan(const std::pair<const Op*, Dtype>& origin, const std::vector<CheckResult>& results) {
    for (const CheckResult& result : results) {
      if (!is_checked(result.verdict.grade) || std::ranges::count(plan_[origin], result.query.check) > 0) continue;
      plan_[origin].push_back(result.query.check);
    }
  }

  SupportSurvey check_oracles(std::vector<Worker>& workers) {
    SupportSurvey survey;
    const BuiltinCases builtin = builtin_cases(policy_->ops, policy_->breadth, seed_);
    Progress progress("cases", builtin.cases.size());
    examine(builtin.cases, workers, {.seed = seed_}, [&](std::size_t i, const std::vector<CheckResult>& results) {
      take(builtin.origins[i].first->name, builtin.cases[i], results);
      plan(builtin.origins[i], results);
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
    for (const auto& [op, worst] : worst_) items_.push_back(worst.second);
    if (std::ranges::count(items_, GateItem::skipped, &GateItem::outcome) == std::ssize(items_))
      throw RunError("nothing was checked: {} supports none of the policy's ops", subjects_[0].label);
    std::erase_if(
        plan_, [&](const auto& each) { return worst_.at(each.first.first->name).second.outcome == GateItem::blocked; });
    return survey;
  }

  // Any stage may have seen the head fail a case only after another. The base then gets the same cases.
  void check_carry_over(std::vector<Worker>& workers) {
    const std::string topic(carry_over_topic);
    for (const CarriedOver& each : carry_overs({workers.data(), 1}, {.seed = seed_})) {
      const Query& query = each.result.query;
      const Response response{&workers[1], query, workers[1].run(each.test, {query}).at(0)};
      const Verdict base = grade_all(each.test, {response}, {.seed = seed_}).at(0);
      take(topic, each.test, {each.result, {subjects_[1].label, query, base}});
      items_.push_back(worst_.at(topic).second);
    }
  }

  void check_support(const Manifest& measured) {
    const std::size_t before = items_.size();
    for (const auto& [cell, declared] :
         manifest_differences(*declared_, measured, policy_->ops, policy_->breadth.dtypes)) {
      if (std::ranges::count(policy_->breadth.checks, parse_check(cell.check)) == 0) continue;
      items_.push_back(unless_waived(
          {"support", fmt::format("{} {} {}", cell.op, cell.dtype, cell.check), GateItem::blocked,
           fmt::format("declared {}, but is {}", declared, cell.status)},
          policy_->waivers,
          {{"subject", subjects_[0].label}, {"op", cell.op}, {"dtype", cell.dtype}, {"check", cell.check}}));
    }
    if (items_.size() == before) items_.push_back({"support", "the manifest", GateItem::passed, "every cell matches"});
  }

  // Only what the base gets right is shrunk, so an old fault cannot hide a new one of the same op.
  void search(std::vector<Worker>& workers) {
    // Its cases are small, and one that hangs on both subjects would otherwise cost many minutes.
    constexpr double usual_timeout = 10;
    const auto is_slow = [](const Subject& each) { return each.mode == Mode::compiled || each.is_on_card(); };
    const double timeout = std::ranges::any_of(subjects_, is_slow) ? 0 : usual_timeout;
    for (Worker& worker : workers) {
      const std::shared_ptr<const CarryOver> seen = worker.carry_over();
      worker = Worker(worker.subject(), {.timeout = timeout, .timeout_grows = timeout > 0});
      if (seen) worker.note_carry_over(*seen);
    }
    const Target target = library_target(policy_->ops, policy_->breadth.dtypes, policy_->breadth.checks, workers);
    const Hunt found =
        hunt(target, workers, {.cases = policy_->hunt_cases, .timeout = timeout, .triage = {seed_, false, true}});
    run_->add_search(found);
    const std::size_t before = items_.size();
    for (Finding finding : found.findings) {
      if (finding.result.subject != subjects_[0].label || finding.op == carry_over_topic) continue;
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

  std::vector<Subject> subjects_;
  const GatePolicy* policy_;
  std::uint64_t seed_;
  Run* run_;
  GateTiming timing_;
  std::vector<Database> databases_;
  std::optional<Manifest> declared_;
  // By op, the worst item of the oracles and its rank.
  std::map<std::string, std::pair<int, GateItem>> worst_;
  SweepPlan plan_;
  std::vector<GateItem> items_;
};

}  // namespace

std::vector<GateItem> gate(const Subject& base, const Subject& head, const GatePolicy& policy, std::uint64_t seed,
                           Run& run) {
  return Gate(base, head, policy, seed, run).run();
}

}  // namespace assay
