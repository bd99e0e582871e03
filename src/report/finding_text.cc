#include "report/finding_text.h"

#include "base/error.h"
#include "base/json.h"
#include "program/program_json.h"
#include "report/explanations.h"
#include "report/timings.h"

namespace assay {
namespace {

constexpr std::size_t sizes_listed = 6;

// Empty where the record lacks the file.
std::vector<std::string> sizes_of(const History& history, const TrackedFinding& finding) {
  std::vector<std::string> sizes;
  try {
    const Json file = read_json(history.record / History::file_of(finding));
    for (const Json& input : member(finding.is_gap() ? member(file, "case") : file, "inputs"))
      sizes.push_back(describe(read_type(input)));
  } catch (const InputError&) {
    return {};
  }
  return sizes;
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

std::string evidence_of(const TrackedFinding& finding) {
  const Interval& ratio = finding.incident->ratio;
  if (!finding.is_gap()) return finding.incident->evidence;
  return fmt::format("The time ratio's 95% interval is {} to {}, and fresh restarts confirmed it.",
                     ratio_text(ratio.low), ratio_text(ratio.high));
}

// The note's, or else what `explain` found, or what the failure needs. It may be empty.
std::string cause_of(const TrackedFinding& finding) {
  if (!finding.note.cause.empty()) return finding.note.cause;
  if (finding.explanation != nullptr) return explanation_sentence(*finding.explanation);
  return finding.incident->trigger.empty() ? "" : "It needs " + finding.incident->trigger + ".";
}

}  // namespace

std::string title_of(const TrackedFinding& finding) {
  const Incident& incident = *finding.incident;
  if (finding.is_gap()) {
    return fmt::format("{} is {} times slower than {} on {}{}", finding.subject().name(),
                       ratio_text(incident.ratio.estimate), finding.baseline().name(), incident.topic,
                       incident.threads > 1 ? fmt::format(", with {} threads", incident.threads) : "");
  }
  return fmt::format("{} {}: {} {}{}", finding.subject().name(), incident.topic, name_of(incident.grade),
                     name_of(incident.check),
                     incident.trigger.empty() ? "" : fmt::format(" on {} of {}", incident.trigger, incident.dtype));
}

std::string top_cause_of(const TrackedFinding& finding) {
  if (finding.explanation == nullptr || !attribute(*finding.explanation).has_clear_cause()) return "";
  const Share top = shares_of(*finding.explanation).at(0);
  return fmt::format("{}, {:.0f}%", top.cause, 100 * top.share.estimate);
}

std::string version_text(const Participant& subject) {
  return fmt::format("{} {}{}", subject.name(), subject.version,
                     subject.commit.empty() ? "" : fmt::format(" ({:.8})", subject.commit));
}

Table facts_table(const History& history, const TrackedFinding& finding) {
  std::vector<std::string> sizes = sizes_of(history, finding);
  if (const std::size_t count = sizes.size(); count > sizes_listed) {
    sizes.resize(sizes_listed);
    sizes.push_back(fmt::format("and {} more", count - sizes_listed));
  }
  Table table{{"State", std::string(name_of(finding.state))},
              {"Waived", finding.note.waived},
              {"Evidence", evidence_of(finding)},
              {"Cause", cause_of(finding)},
              {"Inputs", fmt::format("{}", fmt::join(sizes, ", "))},
              {"Version", version_text(finding.subject())},
              {"Baseline", finding.is_gap() ? version_text(finding.baseline()) : ""},
              {"Machine", fmt::format("{} ({})", finding.run->cpu, finding.run->machine)},
              {"Upstream", finding.note.upstream},
              {"File", sizes.empty() ? "" : History::file_of(finding).string()}};
  std::erase_if(table, [](const Row& row) { return row[1].empty(); });
  return table;
}

Table occasions_table(const TrackedFinding& finding) {
  Table table{{"Run", "Version", "Machine", "Outcome"}};
  for (const Occasion& each : finding.occasions)
    table.push_back({each.run->name, version_text(*each.subject), each.run->machine, each.failed ? "fails" : "passes"});
  return table;
}

Json finding_json(const History& history, const TrackedFinding& finding) {
  const Incident& incident = *finding.incident;
  Json json{{"id", finding.id()},
            {"kind", finding.is_gap() ? "slow" : "wrong"},
            {"state", name_of(finding.state)},
            {"title", title_of(finding)},
            {"subject", finding.subject().name()},
            {"version", finding.subject().version},
            {"machine", finding.run->machine},
            {"evidence", evidence_of(finding)},
            {"cause", text_or_null(cause_of(finding))},
            {"waived", text_or_null(finding.note.waived)},
            {"upstream", text_or_null(finding.note.upstream)},
            {"file", (history.record / History::file_of(finding)).string()}};
  if (finding.is_gap()) {
    json.update({{"workload", incident.topic},
                 {"baseline", finding.baseline().name()},
                 {"threads", incident.threads},
                 {"ratio", incident.ratio.estimate},
                 {"low", incident.ratio.low},
                 {"high", incident.ratio.high}});
  } else {
    json.update({{"op", incident.topic}, {"check", name_of(incident.check)}, {"grade", name_of(incident.grade)}});
  }
  for (const Occasion& each : finding.occasions)
    json["history"].push_back({{"run", each.run->name}, {"version", each.subject->version}, {"failed", each.failed}});
  return json;
}

}  // namespace assay
