#include "report/fault_text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/json.h"
#include "base/lists.h"
#include "exam/carry_over.h"
#include "explain/shares.h"
#include "report/condition_text.h"
#include "report/explanations.h"
#include "report/finding_text.h"
#include "report/gap_text.h"
#include "report/timings.h"

namespace assay {
namespace {

// Whether the two differ by more than the search for a threshold can.
bool has_other_threshold(const Condition& a, const Condition& b) {
  return is_magnitude(a.values) && a.values == b.values && std::abs(std::log(a.level / b.level)) > 0.5;
}

// What holds for all the fault's diagnoses together, apart from those with another threshold.
Diagnosis joint_diagnosis(const Fault& fault, Diagnosis joint) {
  Condition& all = joint.condition;
  for (const StoredDiagnosis& each : fault.diagnoses) {
    const Condition& own = each.diagnosis->condition;
    if (each.diagnosis->outcome != Diagnosis::found || own.values != all.values || has_other_threshold(own, all))
      continue;
    for (const Dtype dtype : own.dtypes.failing) {
      add_once(all.dtypes.failing, dtype);
      std::erase(all.dtypes.passing, dtype);
    }
    std::erase_if(all.traits, [&](const Trait& trait) {
      return each.diagnosis->op == joint.op && std::ranges::count(own.traits, trait.kind, &Trait::kind) == 0;
    });
    if (all.values == Values::singular) all.level = std::min(all.level, own.level);
    joint.outside.failed += each.diagnosis->outside.failed;
  }
  std::ranges::sort(all.dtypes.failing);
  return joint;
}

std::string wrong_title(const Fault& fault, const Diagnosis& first) {
  const Diagnosis joint = joint_diagnosis(fault, first);
  std::vector<std::string> ops;
  for (const StoredDiagnosis& each : fault.diagnoses) add_once(ops, each.diagnosis->op);
  const std::vector<std::string> phrases = condition_phrases(joint.condition);
  std::string title = fmt::format("{}{}: {}{}{}", listed_text(ops), joint.is_lone ? "" : ", among other ops",
                                  symptom_text(joint), phrases.empty() ? "" : " ", fmt::join(phrases, ", "));
  const auto differs = [&](const StoredDiagnosis& each) {
    return has_other_threshold(each.diagnosis->condition, joint.condition);
  };
  if (std::ranges::any_of(fault.diagnoses, differs)) {
    title += "; other dtypes or orders have thresholds of their own";
  } else if (joint.inside.failed < joint.inside.passed) {
    title += fmt::format("; {} of {} fresh such cases fail", joint.inside.failed, joint.inside.decided());
  } else if (!phrases.empty() && joint.inside.failed > 0 && joint.outside.all_pass()) {
    title += "; right otherwise";
  }
  std::vector<std::string> others;
  for (const TrackedFinding* each : fault.findings) {
    const std::string& topic = each->latest->topic;
    if (find_op(topic) != nullptr && std::ranges::count(ops, topic) == 0) add_once(others, topic);
  }
  if (!others.empty())
    title += fmt::format(". {} {} through it", listed_text(others), others.size() > 1 ? "fail" : "fails");
  return title;
}

std::string undiagnosed_title(const Fault& fault) {
  const Occurrence& lead = *fault.lead().latest;
  if (lead.topic == carry_over_topic)
    return fmt::format("any op: the {} is {} after an earlier call in the same process", name_of(lead.check),
                       name_of(lead.grade));
  if (!fault.diagnoses.empty()) {
    const Verdict& verdict = fault.diagnoses[0].diagnosis->verdict;
    std::vector<std::string> topics;
    for (const TrackedFinding* each : fault.findings) add_once(topics, each->latest->topic);
    if (fault.diagnoses[0].diagnosis->outcome == Diagnosis::documented) return lead.topic + ": " + sentence_of(verdict);
    const std::string why =
        verdict.reason == Reason::none ? "" : fmt::format(", since {}", sentence_of(verdict.reason));
    return fmt::format("{}: now graded {}{}", listed_text(topics), name_of(verdict.grade), why);
  }
  const std::string predicate = lead.grade == Grade::crashed     ? "fails with an error"
                                : lead.grade == Grade::nonfinite ? "is NaN or infinite"
                                                                 : fmt::format("is {}", name_of(lead.grade));
  return fmt::format("{}: the {} {}{}; no experiment has found the condition yet", lead.topic, meaning_of(lead.check),
                     predicate, lead.trigger.empty() ? "" : " on " + lead.trigger);
}

std::string slow_title(const Fault& fault) {
  std::vector<std::string> suites;
  for (const TrackedFinding* each : fault.findings) add_once(suites, suite_of(*each));
  const Gap& gap = fault.lead().latest->gap;
  const std::string faster = fault.lead().baseline().name();
  const std::string size = gap.is_plain()
                               ? fmt::format("{}{} times slower than {}", fault.findings.size() > 1 ? "up to " : "",
                                             ratio_text(gap.ratio.estimate), faster)
                               : "it " + gap_phrase(gap, faster);
  if (fault.explanation == nullptr) return fmt::format("{}: {}; not explained yet", listed_text(suites), size);
  const std::string function = hot_function(*fault.explanation);
  const std::vector<Share> causes = attribute(*fault.explanation).causes;
  return fmt::format("{}: {} on {}{}", causes.empty() ? name_of(gap.cost) : causes[0].cause, size, listed_text(suites),
                     function.empty() ? "" : ", with much of the time in " + function);
}

std::string counts_text(const TrialCounts& counts) {
  return counts.decided() == 0 ? "" : fmt::format("{} of {} fail", counts.failed, counts.decided());
}

std::string_view heading_of(const Fault& fault) {
  constexpr auto headings = std::to_array<std::string_view>(
      {"Silently wrong on ordinary inputs", "NaN, an infinity or a crash on ordinary inputs", "At special points",
       "At extreme magnitudes, or from the third derivative on", "Slow", "Neither failing now, nor shown to be right",
       "Documented or waived"});
  return fault.state == FindingState::fixed ? "Fixed" : headings.at(static_cast<std::size_t>(fault.severity));
}

}  // namespace

std::string title_of(const Fault& fault) {
  if (fault.is_gap()) return slow_title(fault);
  const Diagnosis* first = fault.leading_diagnosis();
  return first != nullptr ? wrong_title(fault, *first) : undiagnosed_title(fault);
}

std::string_view harm_text(Severity severity) {
  constexpr auto texts = std::to_array<std::string_view>(
      {"wrong number", "NaN or crash", "special input", "extreme input", "slow", "undecided", "documented"});
  return texts.at(static_cast<std::size_t>(severity));
}

Table cause_table(const Fault& fault) {
  Table table{{"Cause", !fault.note.cause.empty()      ? fault.note.cause
                        : fault.explanation != nullptr ? explanation_sentence(*fault.explanation)
                                                       : fault.lead().note.cause}};
  if (const Diagnosis* first = fault.leading_diagnosis()) {
    const std::vector<std::string> phrases = condition_phrases(first->condition);
    const auto dtypes = mapped(first->condition.dtypes.passing, [](Dtype each) { return std::string(name_of(each)); });
    table.insert(table.end(),
                 {{"Condition", phrases.empty() ? "any ordinary input" : fmt::format("{}", fmt::join(phrases, ", "))},
                  {"Evidence", describe(first->verdict)},
                  {"Fresh cases that meet it", counts_text(first->inside)},
                  {"Fresh cases that do not", counts_text(first->outside)},
                  {"Right in", listed_text(dtypes)},
                  {"Modes that fail", listed_text(first->condition.modes.failing)}});
  }
  std::vector<std::string> versions;
  for (const TrackedFinding* each : fault.findings) add_once(versions, version_text(each->subject()));
  table.insert(table.end(),
               {{"Versions", listed_text(versions)}, {"Upstream", fault.note.upstream}, {"Waived", fault.note.waived}});
  std::erase_if(table, [](const Row& row) { return row[1].empty(); });
  return table;
}

std::string faults_text(const std::vector<const Fault*>& faults) {
  std::string text;
  for (auto each = faults.begin(); each != faults.end();) {
    const std::string_view heading = heading_of(**each);
    Table table{{"Id", "Subject", "Findings", "Fault"}};
    for (; each != faults.end() && heading_of(**each) == heading; ++each) {
      const Fault& fault = **each;
      table.push_back({fault.id, fault.subject(), std::to_string(fault.findings.size()),
                       title_of(fault) + (fault.state == FindingState::regressed ? " (regressed)" : "")});
    }
    text += fmt::format("{}\n{}\n", heading, text_table(table));
  }
  return text;
}

Json fault_json(const Fault& fault, const std::string& done) {
  Json json{{"id", fault.id},
            {"subject", fault.subject()},
            {"kind", fault.is_gap() ? "slow" : "wrong"},
            {"title", title_of(fault)},
            {"severity", name_of(fault.severity)},
            {"state", name_of(fault.state)},
            {"findings", mapped(fault.findings, &TrackedFinding::id)},
            {"done", done}};
  if (const Diagnosis* first = fault.leading_diagnosis()) {
    const auto counts = [](const TrialCounts& each) { return Json{{"failed", each.failed}, {"passed", each.passed}}; };
    json.update({{"op", first->op},
                 {"condition", stored_json(first->condition)},
                 {"inside", counts(first->inside)},
                 {"outside", counts(first->outside)}});
  }
  return json;
}

}  // namespace assay
