#include "fault/run_summary.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/hash.h"
#include "base/json.h"
#include "bench/comparison.h"
#include "bench/control.h"
#include "judge/reason.h"
#include "record/digest.h"

namespace assay {
namespace {

constexpr std::size_t id_digits = 10;

// Ids are stored in notes and patches, so what goes into them must never change.
std::string id_of(const Json& parts) { return content_hash(json_text(parts)).substr(0, id_digits); }

std::uint64_t outcome_key(std::size_t subject, std::string_view what, std::string_view detail) {
  return derive_seed(derive_seed(subject, what), detail) & ~std::uint64_t{1};
}

// A time-out is no evidence of a wrong answer.
bool is_wrong(const Verdict& verdict) { return fails(verdict.grade) && verdict.reason != Reason::timed_out; }

std::string gap_id(const RunSubject& slower, const RunSubject& faster, const Gap& gap) {
  Json parts{"slow", slower.name(), faster.name(), gap.topic, gap.threads};
  if (gap.cost != Cost::time) parts.push_back(name_of(gap.cost));
  return id_of(parts);
}

std::string contents_of(const Gap& gap) {
  std::string contents;
  for (const Gap::Entry& each : gap.entries) contents += each.content;
  return contents;
}

// A record from elsewhere must not point at files outside itself.
void require_own_case(const std::string& file) {
  if (!file.starts_with("cases/") || file.find("..") != std::string::npos)
    throw InputError("'{}' is not one of its cases", file);
}

class Summariser {
 public:
  Summariser(const RunData& run, RunSummary& summary) : run_(&run), summary_(&summary) {}

  void add_case(const CheckedCase& test) {
    const std::string& what = test.content.empty() ? test.finding : test.content;
    for (const CheckResult& result : test.results) {
      const std::size_t subject = run_->position_of(result.subject);
      const Grade grade = result.verdict.grade;
      if (const Op* op = find_op(test.topic); op != nullptr && test.finding.empty() && !run_->as_stored)
        add_grade(*op, subject, test.dtype, result);
      // A database's stored answer may itself be wrong.
      if ((!is_wrong(result.verdict) && !is_right(result.verdict)) || run_->as_stored) continue;
      const std::string detail = fails(grade) ? std::string(name_of(result.query.check)) : result.query.nesting;
      outcomes_[outcome_key(subject, what, detail)] = fails(grade);
      if (fails(grade) && test.finding.empty() && !test.file.empty())
        add_wrong(result, {.topic = test.topic},
                  {test.file, what, test.file_content.empty() ? what : test.file_content});
    }
  }

  void add_hunted(const StoredFinding& finding) {
    if (!finding.is_confirmed || !is_wrong(finding.result.verdict)) return;
    add_wrong(finding.result,
              {.topic = finding.op, .dtype = std::string(name_of(finding.dtype)), .trigger = finding.trigger},
              {finding.case_file, finding.content, finding.content, finding.inputs});
  }

  void add_comparison(const Comparison& each) {
    const std::size_t subject = run_->position_of(each.subject.label);
    const std::size_t baseline = run_->position_of(each.baseline.label);
    if (are_one_library(subject, baseline)) return;
    summary_->timings.push_back({each.workload, each.regime, each.threads, subject, baseline, each.verdict,
                                 each.ratio.value_or(Interval{}), each.reason});
  }

  void add_race(const Measurement& measurement) {
    Race race{measurement.workload, measurement.regime, measurement.threads};
    for (std::size_t i = 0; i < measurement.series.size(); ++i) {
      const Series& series = measurement.series[i];
      const std::size_t subject = run_->position_of(series.subject);
      if (std::ranges::any_of(race.entrants, [&](std::size_t other) { return are_one_library(subject, other); }))
        return;
      race.entrants.push_back(subject);
      // Before there was a best mode, a series named none, however many its library had.
      race.is_of_best &=
          run_->subjects[subject].mode == name_of(Mode::best) || (series.mode.empty() && measurement.demand.steps > 0);
      std::vector<std::string> untimed;
      for (const ModeTrial& trial : series.trials) {
        if (trial.is_untimed()) untimed.push_back(trial.mode);
      }
      if (const Standing own = standing_of(measurement, i); own.seconds)
        race.laps.push_back({subject, series.mode.empty() ? run_->subjects[subject].mode : series.mode, *own.seconds,
                             own.prepare_seconds.value_or(0), untimed});
    }
    std::ranges::stable_sort(race.laps, {}, &Race::Lap::seconds);
    if (race.laps.size() > 1) summary_->races.push_back(std::move(race));
  }

  void add_gap(const Gap& gap) {
    const std::size_t slower = run_->position_of(gap.slower);
    const std::size_t faster = run_->position_of(gap.faster);
    if (!gap.is_shown || are_one_library(slower, faster)) return;
    const std::string id = gap_id(summary_->subjects[slower], summary_->subjects[faster], gap);
    if (*gap.is_shown) {
      summary_->occurrences.push_back(
          {.id = id, .subject = slower, .baseline = faster, .topic = gap.topic, .gap = gap});
    } else {
      outcomes_[outcome_key(slower, id, contents_of(gap))] = false;
    }
  }

  void finish() {
    for (const auto& [key, has_failed] : outcomes_) summary_->outcomes.push_back(key | std::uint64_t{has_failed});
    for (const auto& [key, graded] : grades_) summary_->grades.push_back(graded);
  }

 private:
  void add_grade(const Op& op, std::size_t subject, std::optional<Dtype> dtype, const CheckResult& result) {
    const GradedOp blank{static_cast<std::uint16_t>(&op - op_table().data()), static_cast<std::uint16_t>(subject),
                         result.query, dtype};
    GradedOp& own = grades_.try_emplace({blank.op, subject, result.query.nesting, dtype}, blank).first->second;
    const Grade grade = result.verdict.reason == Reason::timed_out ? Grade::undecided : result.verdict.grade;
    own.failed += fails(grade) ? 1 : 0;
    own.passed += is_decided(grade) && !fails(grade) ? 1 : 0;
    if (!fails(grade) && std::pair(is_decided(grade), grade) > std::pair(is_decided(own.grade), own.grade))
      own.grade = grade;
  }

  void add_wrong(const CheckResult& result, Occurrence occurrence, FailedCase failed) {
    require_own_case(failed.file);
    occurrence.subject = run_->position_of(result.subject);
    occurrence.check = result.query.check;
    occurrence.nesting = result.query.nesting;
    occurrence.is_by_ratios = result.verdict.basis == Basis::ratios;
    occurrence.grade = result.verdict.grade;
    occurrence.digits = result.verdict.evidence ? result.verdict.evidence->digits() : 0;
    occurrence.id = id_of({"wrong", summary_->subjects[occurrence.subject].name(), occurrence.topic,
                           name_of(occurrence.check), occurrence.dtype, occurrence.trigger});
    const auto [seen, is_new] = seen_.try_emplace({occurrence.id, occurrence.subject}, summary_->occurrences.size());
    if (is_new) {
      occurrence.evidence = fmt::format("{}: {}", query_text(result.query), describe(result.verdict));
      summary_->occurrences.push_back(std::move(occurrence));
    }
    std::vector<FailedCase>& cases = summary_->occurrences[seen->second].cases;
    if (cases.empty() || cases.back().file != failed.file) cases.push_back(std::move(failed));
    cases.back().nestings.push_back(result.query.nesting);
  }

  // A calibration, or a comparison of two versions of one library, makes no finding.
  [[nodiscard]] bool are_one_library(std::size_t a, std::size_t b) const {
    return summary_->subjects[a].name() == summary_->subjects[b].name();
  }

  const RunData* run_;
  RunSummary* summary_;
  std::map<std::uint64_t, bool> outcomes_;
  std::map<std::tuple<std::uint16_t, std::size_t, std::string, std::optional<Dtype>>, GradedOp> grades_;
  // By id and subject, the position of its occurrence.
  std::map<std::pair<std::string, std::size_t>, std::size_t> seen_;
};

}  // namespace

std::optional<bool> RunSummary::fails(const Occurrence& occurrence, std::size_t subject) const {
  const auto look_up = [&](std::string_view what, std::string_view detail) -> std::optional<bool> {
    const std::uint64_t key = outcome_key(subject, what, detail);
    const auto found = std::ranges::lower_bound(outcomes, key);
    if (found == outcomes.end() || *found - key > 1) return std::nullopt;
    return *found != key;
  };
  if (occurrence.baseline) return look_up(occurrence.id, contents_of(occurrence.gap));
  // A failure in any nesting counts. A pass needs each case to be `ok` in each nesting that failed.
  if (look_up(occurrence.id, name_of(occurrence.check))) return true;
  bool is_gone = true;
  for (const FailedCase& each : occurrence.cases) {
    if (!each.content.empty() && look_up(each.content, name_of(occurrence.check))) return true;
    for (const std::string& nesting : each.nestings)
      is_gone =
          is_gone && (look_up(occurrence.id, nesting) || (!each.content.empty() && look_up(each.content, nesting)));
  }
  return is_gone ? std::optional(false) : std::nullopt;
}

bool is_right(const Verdict& verdict) { return verdict.grade == Grade::ok || verdict.reason == Reason::no_elements; }

std::string fault_id(const std::string& finding) { return id_of(Json::array({"fault", finding})); }

RunSummary summary_of(const RunData& run, std::string name) {
  RunSummary summary{std::move(name), run.started, run.seed, run.machine.id, run.machine.cpu, run.subjects};
  // A gate's head is not merged, and a bisection's commits come in no order, so neither tells a library's state.
  if (run.gate || !run.bisection.empty()) return summary;
  for (const Diagnosis& each : run.diagnoses) {
    for (const std::string& file : {each.file, each.reproducer}) {
      if (!file.empty()) require_own_case(file);
    }
  }
  summary.diagnoses = run.diagnoses;
  summary.claim = run.claim;
  summary.is_of_campaign = run.campaign.has_value();
  summary.explanations = run.explanations;
  Summariser summariser(run, summary);
  for (const CheckedCase& test : run.cases) summariser.add_case(test);
  for (const StoredFinding& finding : run.findings) summariser.add_hunted(finding);
  try {
    for (const Measurement& measurement : run.measurements) {
      for (const Comparison& each : comparisons_of(measurement)) summariser.add_comparison(each);
      summariser.add_race(measurement);
    }
    if (const std::optional<Control> control = control_of(run.measurements)) summary.is_steady = control->is_steady();
    for (const Gap& gap : gaps_in(run.measurements)) summariser.add_gap(gap);
  } catch (const std::out_of_range&) {
    throw InputError("a measurement refers to a subject or a round that it lacks");
  }
  summariser.finish();
  return summary;
}

}  // namespace assay
