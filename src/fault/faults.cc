#include "fault/faults.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"
#include "base/lists.h"
#include "bench/workload.h"
#include "exam/carry_over.h"
#include "explain/holders.h"
#include "explain/shares.h"
#include "fault/special_values.h"
#include "fault/specimen.h"
#include "fault/symptom.h"
#include "fault/traits.h"
#include "fuzz/shrink.h"
#include "program/case_file.h"

namespace assay {
namespace {

using Findings = std::vector<const TrackedFinding*>;

int order_of(const Diagnosis& diagnosis) { return static_cast<int>(diagnosis.condition.nestings.failing[0].size()); }

bool is_extreme(const Condition& condition) {
  const bool has_magnitude = condition.values >= Values::large && condition.level > 0;
  return condition.needs_scaled_probes ||
         (has_magnitude && (condition.level > everyday_range || condition.level < 1 / everyday_range));
}

Severity on_ordinary_inputs(Grade grade, int order) {
  return order > 2 ? Severity::extreme : grade == Grade::wrong ? Severity::silent : Severity::loud;
}

Severity severity_of(const Diagnosis& diagnosis) {
  if (diagnosis.outcome != Diagnosis::found)
    return diagnosis.outcome == Diagnosis::documented ? Severity::documented : Severity::undecided;
  const Condition& condition = diagnosis.condition;
  if (is_extreme(condition) || order_of(diagnosis) > 2) return Severity::extreme;
  const bool is_ordinary = condition.values <= Values::positive || is_magnitude(condition.values);
  const bool is_empty = std::ranges::count(condition.traits, Trait::empty, &Trait::kind) > 0;
  return is_ordinary && !is_empty ? on_ordinary_inputs(diagnosis.verdict.grade, order_of(diagnosis))
                                  : Severity::special;
}

// Before any experiments, only the hunt's trigger tells. Built-in cases have none, and are ordinary.
Severity severity_of(const Occurrence& occurrence) {
  const bool is_ordinary = occurrence.trigger.empty() || occurrence.trigger.starts_with(plain_trigger) ||
                           occurrence.topic == carry_over_topic;
  return is_ordinary ? on_ordinary_inputs(occurrence.grade, derivative_order(occurrence.check)) : Severity::special;
}

// Diagnoses with one key are of one fault. It leaves out what differs within a fault, such as a dtype's threshold.
std::string key_of(const Diagnosis& diagnosis) {
  if (diagnosis.outcome == Diagnosis::documented) return "documented " + diagnosis.op;
  if (diagnosis.outcome == Diagnosis::undecided)
    return fmt::format("{} {}", name_of(diagnosis.verdict.grade), name_of(diagnosis.verdict.reason));
  const Condition& condition = diagnosis.condition;
  const std::string needs = fmt::format("{} {} {}", name_of(condition.values), condition.views.empty(),
                                        std::ranges::count(condition.modes.passing, std::string(name_of(Mode::eager))));
  // One message comes from one place in the library, whichever op leads there.
  if (diagnosis.symptom == Symptom::error) return fmt::format("{} {}", needs, gist_of(diagnosis.verdict));
  // Higher derivatives overflow sooner, to zero or to NaN, by the same powers.
  if (is_extreme(condition) || is_magnitude(condition.values))
    return fmt::format("{} {} {}", needs, diagnosis.op, order_of(diagnosis) > 0);
  std::set<std::string> traits;
  for (const Trait& trait : condition.values == Values::ordinary ? condition.traits : std::vector<Trait>()) {
    if (!is_trivial(trait)) traits.insert(trait.name);
  }
  return fmt::format("{} {} {} {} {} {}", needs, diagnosis.op, order_of(diagnosis), name_of(diagnosis.verdict.grade),
                     name_of(misbehaviour_of(diagnosis.verdict)), traits);
}

// A patched baseline is no rival. A library that is meant to be compiled is run eagerly only in small loops.
bool counts_against_nobody(const TrackedFinding& finding) {
  if (!finding.is_gap()) return false;
  const bool is_misused = finding.subject().mode == name_of(Mode::eager) &&
                          finding.latest->gap.regime != eager_regime &&
                          !is_meant_to_run_eagerly(finding.subject().library) && !finding.subject().is_kernel;
  return is_misused || finding.baseline().dirty || !finding.baseline().patches.empty();
}

// Empty unless the gap has a clear cause.
std::string cause_key(const TrackedFinding& gap) {
  if (gap.explanation == nullptr) return "";
  std::string function = hot_function(*gap.explanation);
  if (gap.explanation->overrun) return function;
  const Attribution attribution = attribute(*gap.explanation);
  return attribution.has_clear_cause() ? attribution.causes[0].cause + " " + function : "";
}

// Where a gap has no cause of its own, it is taken to share that of another with this key.
std::string suite_key(const TrackedFinding& gap) {
  return fmt::format("{} {} {}", gap.subject().name(), name_of(gap.latest->gap.cost), suite_of(gap));
}

class Grouping {
 public:
  explicit Grouping(const History& history) : history_(&history), diagnoses_(diagnoses_of(history)) {
    // Gaps come from the largest down.
    for (const TrackedFinding& each : history.findings) {
      if (each.is_gap() && !counts_against_nobody(each) && !cause_key(each).empty())
        causes_by_suite_.try_emplace(suite_key(each), cause_key(each));
    }
    for (const TrackedFinding& each : history.findings) {
      if (!counts_against_nobody(each)) groups_[each.note.is_apart ? each.id() : key_for(each)].push_back(&each);
    }
  }

  std::vector<Fault> faults(std::vector<std::string>* problems) && {
    std::vector<Fault> faults = mapped(groups_, [&](const auto& group) { return fault_of(group.second); });
    for (const TrackedFinding& each : history_->findings) {
      for (const auto& [id, note] :
           {std::pair(each.id(), each.note), std::pair(fault_id(each.id()), each.fault_note)}) {
        try {
          if (!note.same_as.empty()) merge(faults, each.id(), note.same_as);
        } catch (const InputError& error) {
          if (problems != nullptr)
            problems->push_back(fmt::format("{}: same_as: {}", note_file(history_->record, id).string(), error.what()));
        }
      }
    }
    return faults;
  }

 private:
  [[nodiscard]] const Diagnosis* diagnosis_of(const TrackedFinding& finding) const {
    const auto found = diagnoses_.find(finding.id());
    return found == diagnoses_.end() ? nullptr : found->second.diagnosis;
  }

  [[nodiscard]] std::string key_for(const TrackedFinding& finding) const {
    if (finding.is_gap()) {
      const auto known = causes_by_suite_.find(suite_key(finding));
      const std::string own = cause_key(finding);
      return fmt::format("slow {} {}", finding.subject().name(),
                         !own.empty()                      ? own
                         : known != causes_by_suite_.end() ? known->second
                                                           : suite_key(finding));
    }
    const Diagnosis* diagnosis = diagnosis_of(finding);
    return fmt::format("wrong {} {}", finding.subject().owner(),
                       diagnosis != nullptr ? key_of(*diagnosis) : finding.latest->topic);
  }

  void merge(std::vector<Fault>& faults, const std::string& own, const std::string& other) const {
    const Fault* from = find_named(*history_, faults, own).fault;
    const Fault* into = find_named(*history_, faults, other).fault;
    if (from == nullptr || into == nullptr || into->is_gap() != from->is_gap() ||
        into->lead().subject().owner() != from->lead().subject().owner())
      throw InputError("{} is of another kind or another library", other);
    if (from == into) return;
    Findings both = into->findings;
    both.insert(both.end(), from->findings.begin(), from->findings.end());
    faults[into - faults.data()] = fault_of(std::move(both));
    faults.erase(faults.begin() + (from - faults.data()));
  }

  // The most harmful first, and among those the lowest order on the op's own finding.
  [[nodiscard]] auto rank_of(const TrackedFinding& finding) const {
    const Diagnosis* diagnosis = diagnosis_of(finding);
    const Occurrence& occurrence = *finding.latest;
    const Severity severity = finding.is_gap()       ? Severity::slow
                              : diagnosis != nullptr ? severity_of(*diagnosis)
                                                     : severity_of(occurrence);
    return std::tuple(!finding.is_open(), severity, -occurrence.gap.ratio.estimate, derivative_order(occurrence.check),
                      diagnosis != nullptr && diagnosis->op != occurrence.topic, finding.id());
  }

  [[nodiscard]] std::vector<StoredDiagnosis> diagnoses_for(const Findings& findings) const {
    std::vector<StoredDiagnosis> found;
    for (const TrackedFinding* each : findings) {
      const auto own = diagnoses_.find(each->id());
      if (own != diagnoses_.end() && std::ranges::count(found, own->second.diagnosis, &StoredDiagnosis::diagnosis) == 0)
        found.push_back(own->second);
    }
    return found;
  }

  [[nodiscard]] Fault fault_of(Findings findings) const {
    std::ranges::sort(findings, {}, [&](const TrackedFinding* each) { return rank_of(*each); });
    // New runs add only younger findings, and so leave the id as it is.
    const TrackedFinding* oldest = std::ranges::min(findings, {}, [](const TrackedFinding* each) {
      const auto first = std::ranges::min(each->history, {}, &HistoryEntry::run);
      return std::pair(first.run, each->id());
    });
    Fault fault{.id = fault_id(oldest->id()), .findings = findings, .diagnoses = diagnoses_for(findings)};
    fault.severity = std::get<Severity>(rank_of(fault.lead()));
    fault.state = FindingState::fixed;
    for (const FindingState state : {FindingState::waived, FindingState::open, FindingState::regressed}) {
      if (std::ranges::count(findings, state, &TrackedFinding::state) > 0) fault.state = state;
    }
    for (const TrackedFinding* each : findings) {
      if (fault.explanation == nullptr && each->is_gap() && !cause_key(*each).empty())
        fault.explanation = each->explanation;
      for (const auto text : {&Note::upstream, &Note::cause, &Note::waived}) {
        if ((fault.note.*text).empty()) fault.note.*text = each->fault_note.*text;
      }
    }
    if (fault.state != FindingState::fixed && !fault.note.waived.empty()) fault.state = FindingState::waived;
    if (fault.state == FindingState::waived) fault.severity = Severity::documented;
    return fault;
  }

  const History* history_;
  std::map<std::string, StoredDiagnosis> diagnoses_;
  std::map<std::string, std::string> causes_by_suite_;
  std::map<std::string, Findings> groups_;
};

// A result that keeps a leading digit in every finding has lost precision, which harms less than a wrong formula.
bool only_loses_digits(const Fault& fault) {
  return std::ranges::all_of(fault.findings, [](const TrackedFinding* each) { return each->latest->digits >= 1; });
}

// The lowest order of derivative that fails, and whether that needs inputs of some size or sign.
std::pair<int, bool> narrowness_of(const Fault& fault) {
  const Diagnosis* first = fault.leading_diagnosis();
  if (first == nullptr) return {derivative_order(fault.lead().latest->check), false};
  return {order_of(*first), first->condition.values != Values::ordinary};
}

}  // namespace

std::string_view name_of(Severity severity) {
  constexpr auto names =
      std::to_array<std::string_view>({"silent", "loud", "special", "extreme", "slow", "undecided", "documented"});
  return names.at(static_cast<std::size_t>(severity));
}

std::map<std::string, StoredDiagnosis> diagnoses_of(const History& history) {
  std::map<std::string, StoredDiagnosis> found;
  for (const RunSummary& run : history.runs) {
    for (const Diagnosis& diagnosis : run.diagnoses) {
      for (const std::string& id : diagnosis.findings) found[id] = {&run, &diagnosis};
    }
  }
  return found;
}

const Diagnosis* Fault::leading_diagnosis() const {
  const Diagnosis* first = diagnoses.empty() ? nullptr : diagnoses[0].diagnosis;
  return first != nullptr && first->outcome == Diagnosis::found ? first : nullptr;
}

Case diagnosed_case(const History& history, const StoredDiagnosis& stored) {
  const std::filesystem::path file = history.record / "runs" / stored.run->name / stored.diagnosis->file;
  Case test = read_case(file, stored.run->seed);
  if (!stored.diagnosis->content.empty() && content_hash(test) != stored.diagnosis->content)
    throw InputError("{} has been changed, so it is not the case that failed", file.string());
  return test;
}

std::vector<Fault> faults_of(const History& history, std::vector<std::string>* problems) {
  std::vector<Fault> faults = Grouping(history).faults(problems);
  std::ranges::sort(faults, {}, [](const Fault& each) {
    return std::tuple(each.state == FindingState::fixed, each.severity, -each.lead().latest->gap.ratio.estimate,
                      only_loses_digits(each), narrowness_of(each), -std::ssize(each.findings), each.id);
  });
  return faults;
}

Named find_named(const History& history, const std::vector<Fault>& faults, const std::string& id) {
  std::set<std::pair<const Fault*, const TrackedFinding*>> matches;
  std::map<const TrackedFinding*, const Fault*> holders;
  for (const Fault& fault : faults) {
    for (const TrackedFinding* each : fault.findings) {
      holders[each] = &fault;
      if (fault.id.starts_with(id)) matches.emplace(&fault, nullptr);
    }
  }
  for (const TrackedFinding& each : history.findings) {
    if (each.id().starts_with(id)) matches.emplace(holders[&each], &each);
  }
  // The ids that a fault's parts had, or would have, lead to it too.
  for (const auto& [finding, fault] : matches.empty() ? holders : decltype(holders)()) {
    if (fault_id(finding->id()).starts_with(id)) matches.emplace(fault, nullptr);
  }
  if (matches.size() > 1) throw InputError("{} findings and faults start with '{}'", matches.size(), id);
  if (matches.empty())
    throw InputError("{} has no finding or fault '{}'; 'assay faults' lists them", history.record.string(), id);
  return {matches.begin()->first, matches.begin()->second};
}

std::string hot_function(const Explanation& explanation) {
  const GapHolders holders = holders_of(explanation);
  return holders.functions.empty() ? "" : holders.functions[0].name;
}

std::string suite_of(const TrackedFinding& gap) { return gap.latest->topic.substr(0, gap.latest->topic.find('/')); }

}  // namespace assay
