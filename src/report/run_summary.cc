#include "report/run_summary.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/hash.h"
#include "base/json.h"
#include "bench/comparison.h"
#include "fuzz/triage.h"
#include "report/digest.h"

namespace assay {
namespace {

constexpr std::size_t id_digits = 10;

// Ids are stored in notes and patches, so what goes into them must never change.
std::string id_of(const Json& parts) { return content_hash(json_text(parts)).substr(0, id_digits); }

std::uint64_t outcome_key(std::size_t subject, std::string_view what, std::string_view detail) {
  return derive_seed(derive_seed(subject, what), detail) & ~std::uint64_t{1};
}

Participant read_participant(const Json& json) {
  const std::string& label = as_text(member(json, "label"));
  const Json* card = optional_member(json, "device");
  const Device device = card != nullptr ? parse_device(as_text(*card)) : Device::cpu;
  const bool is_kernel = json.value("kernel", false);
  // A pass on the CPU must not close a finding on a GPU.
  std::string owner = as_text(member(json, "library")) + suffix_of(device);
  if (json.value("dirty", false) || json.contains("patches")) owner = label.substr(0, label.find_first_of("@:"));
  if (is_kernel) owner = label;
  const Json* commit = optional_member(json, "commit");
  return {.label = label,
          .owner = owner,
          .mode = as_text(member(json, "mode")),
          .version = as_text(member(json, "version")),
          .commit = commit != nullptr ? as_text(*commit) : "",
          .device = device,
          .is_kernel = is_kernel};
}

Interval inverse(const Interval& ratio) { return {1 / ratio.estimate, 1 / ratio.high, 1 / ratio.low}; }

class Summariser {
 public:
  explicit Summariser(RunSummary& summary) : summary_(&summary) {}

  void add_case(const Json& test, bool has_true_reference) {
    const std::string& topic = as_text(member(test, "topic"));
    const std::string rerun_of = test.value("finding", "");
    for (const Json& stored : member(test, "results")) {
      const CheckResult result = read_result(stored);
      const std::size_t subject = position_of(result.subject);
      const Grade grade = result.verdict.grade;
      if (const Op* op = find_op(topic); op != nullptr && rerun_of.empty()) {
        Grade& worst = grades_[{op - op_table().data(), subject, result.query.check}];
        worst = std::max(worst, grade);
      }
      // A time-out is no evidence of a wrong answer, and only `ok` is evidence of a right one.
      if ((!fails(grade) && grade != Grade::ok) || timed_out(result.verdict) || !has_true_reference) continue;
      const std::string what = test.value("content", rerun_of);
      const std::string detail = fails(grade) ? std::string(name_of(result.query.check)) : result.query.nesting;
      outcomes_[outcome_key(subject, what, detail)] = fails(grade);
      if (fails(grade) && rerun_of.empty() && test.contains("file"))
        add_wrong(result, {.topic = topic}, {as_text(test["file"]), what, test.value("file_content", what)});
    }
  }

  void add_hunted(const Json& finding) {
    const CheckResult result = read_result(finding);
    if (!as_flag(member(finding, "confirmed")) || !fails(result.verdict.grade) || timed_out(result.verdict)) return;
    const std::string content = finding.value("content", "");
    add_wrong(result,
              {.topic = as_text(member(finding, "op")),
               .dtype = as_text(member(finding, "dtype")),
               .trigger = as_text(member(finding, "trigger"))},
              {as_text(member(finding, "case")), content, content, finding.value("inputs", "")});
  }

  void add_comparison(const Comparison& each) {
    const std::size_t subject = position_of(each.subject.label);
    const std::size_t baseline = position_of(each.baseline.label);
    // A calibration, or two versions of one library.
    if (summary_->subjects[subject].name() == summary_->subjects[baseline].name()) return;
    summary_->timings.push_back({each.workload, each.regime, each.threads, subject, baseline, each.verdict,
                                 each.ratio.value_or(Interval{}), each.reason});
    if (!each.ratio) return;
    add_direction(each, subject, baseline, *each.ratio, each.verdict == Speed::slower);
    add_direction(each, baseline, subject, inverse(*each.ratio), each.verdict == Speed::faster);
  }

  void finish() {
    for (const auto& [key, has_failed] : outcomes_) summary_->outcomes.push_back(key | std::uint64_t{has_failed});
    for (const auto& [key, grade] : grades_) {
      const auto& [op, subject, check] = key;
      summary_->grades.push_back({op, subject, check, grade});
    }
  }

 private:
  [[nodiscard]] std::size_t position_of(const std::string& label) const {
    const auto found = std::ranges::find(summary_->subjects, label, &Participant::label);
    if (found == summary_->subjects.end()) throw InputError("'{}' is not among its subjects", label);
    return found - summary_->subjects.begin();
  }

  void add_wrong(const CheckResult& result, Incident incident, FailedCase failed) {
    // Whatever a stranger's record says, its files lie within it.
    if (!failed.file.starts_with("cases/") || failed.file.find("..") != std::string::npos)
      throw InputError("'{}' is not one of its cases", failed.file);
    incident.subject = position_of(result.subject);
    incident.check = result.query.check;
    incident.nesting = result.query.nesting;
    incident.is_by_ratios = result.verdict.basis == Basis::ratios;
    incident.grade = result.verdict.grade;
    incident.id = id_of({"wrong", summary_->subjects[incident.subject].name(), incident.topic, name_of(incident.check),
                         incident.dtype, incident.trigger});
    const auto [seen, is_new] = seen_.try_emplace({incident.id, incident.subject}, summary_->incidents.size());
    if (is_new) {
      incident.evidence = fmt::format("{}: {}", query_text(result.query), describe(result.verdict));
      summary_->incidents.push_back(std::move(incident));
    }
    std::vector<FailedCase>& cases = summary_->incidents[seen->second].cases;
    if (cases.empty() || cases.back().file != failed.file) cases.push_back(std::move(failed));
    cases.back().nestings.push_back(result.query.nesting);
  }

  void add_direction(const Comparison& each, std::size_t slower, std::size_t faster, const Interval& ratio,
                     bool is_slower) {
    const std::string id = gap_id(summary_->subjects[slower], summary_->subjects[faster], each.workload, each.threads);
    if (ratio.high <= least_gap) outcomes_[outcome_key(slower, id, each.content)] |= false;
    if (!is_slower || !each.is_confirmed()) return;
    summary_->incidents.push_back({.id = id,
                                   .subject = slower,
                                   .baseline = faster,
                                   .topic = each.workload,
                                   .content = each.content,
                                   .threads = each.threads,
                                   .ratio = ratio});
  }

  RunSummary* summary_;
  std::map<std::uint64_t, bool> outcomes_;
  std::map<std::tuple<std::uint16_t, std::uint16_t, Check>, Grade> grades_;
  // By id and subject, the position of its incident.
  std::map<std::pair<std::string, std::size_t>, std::size_t> seen_;
};

}  // namespace

std::string Participant::name() const { return mode == "eager" ? owner : owner + ":" + mode; }

std::optional<bool> RunSummary::fails(const Incident& incident, std::size_t subject) const {
  const auto look_up = [&](std::string_view what, std::string_view detail) -> std::optional<bool> {
    const std::uint64_t key = outcome_key(subject, what, detail);
    const auto found = std::ranges::lower_bound(outcomes, key);
    if (found == outcomes.end() || *found - key > 1) return std::nullopt;
    return *found != key;
  };
  if (incident.baseline) return look_up(incident.id, incident.content);
  // A failure in any nesting counts. A pass needs each case to be `ok` in each nesting that failed.
  if (look_up(incident.id, name_of(incident.check))) return true;
  bool is_gone = true;
  for (const FailedCase& each : incident.cases) {
    if (!each.content.empty() && look_up(each.content, name_of(incident.check))) return true;
    for (const std::string& nesting : each.nestings)
      is_gone = is_gone && (look_up(incident.id, nesting) || (!each.content.empty() && look_up(each.content, nesting)));
  }
  return is_gone ? std::optional(false) : std::nullopt;
}

std::string gap_id(const Participant& slower, const Participant& faster, const std::string& workload, int threads) {
  return id_of({"slow", slower.name(), faster.name(), workload, threads});
}

RunSummary summary_of(const Json& run, std::string name) {
  try {
    RunSummary summary{.name = std::move(name),
                       .started = as_text(member(run, "started")),
                       .seed = member(run, "seed"),
                       .machine = as_text(member(member(run, "machine"), "id")),
                       .cpu = as_text(member(member(run, "machine"), "cpu"))};
    for (const Json& subject : member(run, "subjects")) summary.subjects.push_back(read_participant(subject));
    // Its head is not merged, so it says nothing about the library.
    if (run.contains("gate")) return summary;
    Summariser summariser(summary);
    const bool has_true_reference = std::ranges::count(member(run, "command"), Json("--stored")) == 0;
    for (const Json& test : member(run, "cases")) summariser.add_case(test, has_true_reference);
    for (const Json& finding : run.value("findings", Json::array())) summariser.add_hunted(finding);
    for (const Json& measurement : member(run, "measurements")) {
      for (const Comparison& each : comparisons_of(read_measurement(measurement))) summariser.add_comparison(each);
    }
    for (const Json& each : run.value("explanations", Json::array()))
      summary.explanations.push_back(read_explanation(each));
    summariser.finish();
    return summary;
  } catch (const Json::exception& error) {
    throw InputError("{}", error.what());
  } catch (const std::out_of_range&) {
    throw InputError("a measurement refers to a subject or a round that it lacks");
  }
}

}  // namespace assay
