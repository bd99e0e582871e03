#include "report/finding_text.h"

#include <fmt/ranges.h>

#include "base/json.h"
#include "base/lists.h"
#include "report/explanations.h"
#include "report/gap_text.h"

namespace assay {
namespace {

constexpr std::size_t sizes_listed = 6;

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

std::string evidence_of(const TrackedFinding& finding) {
  return finding.is_gap() ? gap_evidence(finding.latest->gap) : finding.latest->evidence;
}

// The note's, or else what `explain` found, or what the failure needs. It may be empty.
std::string cause_of(const TrackedFinding& finding) {
  if (!finding.note.cause.empty()) return finding.note.cause;
  if (finding.explanation != nullptr) return explanation_sentence(*finding.explanation);
  return finding.latest->trigger.empty() ? "" : "It needs " + finding.latest->trigger + ".";
}

// "autodiff, 78%". Empty unless it was explained.
std::string top_cause_of(const TrackedFinding& finding) {
  if (finding.explanation == nullptr || !attribute(*finding.explanation).has_clear_cause()) return "";
  const Share top = shares_of(*finding.explanation).at(0);
  return fmt::format("{}, {:.0f}%", top.cause, 100 * top.share.estimate);
}

}  // namespace

std::string title_of(const TrackedFinding& finding) {
  const Occurrence& occurrence = *finding.latest;
  if (finding.is_gap()) return gap_title(occurrence.gap, finding.subject().name(), finding.baseline().name());
  return fmt::format(
      "{} {}: {} {}{}", finding.subject().name(), occurrence.topic, name_of(occurrence.grade),
      name_of(occurrence.check),
      occurrence.trigger.empty() ? "" : fmt::format(" on {} of {}", occurrence.trigger, occurrence.dtype));
}

std::string version_text(const RunSubject& subject) {
  return fmt::format("{} {}{}", subject.name(), subject.version,
                     subject.commit.empty() ? "" : fmt::format(" ({:.8})", subject.commit));
}

Table facts_table(const History& history, const TrackedFinding& finding, bool is_for_upstream) {
  auto sizes = mapped(history.inputs_of(finding), [](const TensorType& type) { return describe(type); });
  if (const std::size_t count = sizes.size(); count > sizes_listed) {
    sizes.resize(sizes_listed);
    sizes.push_back(fmt::format("and {} more", count - sizes_listed));
  }
  Table table{{"State", is_for_upstream ? "" : std::string(name_of(finding.state))},
              {"Waived", finding.note.waived},
              {"Evidence", evidence_of(finding)},
              // An explanation has a ratio of its own, from another run, and an issue should give one.
              {"Cause", is_for_upstream && finding.is_gap() && finding.note.cause.empty() ? top_cause_of(finding)
                                                                                          : cause_of(finding)},
              {"Inputs", fmt::format("{}", fmt::join(sizes, ", "))},
              {"Version", version_text(finding.subject())},
              {"Baseline", finding.is_gap() ? version_text(finding.baseline()) : ""},
              {"Machine", fmt::format("{} ({})", finding.run->cpu, finding.run->machine)},
              {"Upstream", finding.note.upstream},
              {"File", sizes.empty() || is_for_upstream ? "" : History::file_of(finding).string()}};
  std::erase_if(table, [](const Row& row) { return row[1].empty(); });
  return table;
}

Table history_table(const TrackedFinding& finding) {
  Table table{{"Run", "Version", "Machine", "Outcome"}};
  for (const HistoryEntry& each : finding.history)
    table.push_back({each.run->name, version_text(*each.subject), each.run->machine, each.failed ? "fails" : "passes"});
  return table;
}

Json finding_json(const History& history, const TrackedFinding& finding) {
  const Occurrence& occurrence = *finding.latest;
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
    json.update(gap_json(occurrence.gap));
    json["baseline"] = finding.baseline().name();
  } else {
    json.update({{"op", occurrence.topic}, {"check", name_of(occurrence.check)}, {"grade", name_of(occurrence.grade)}});
  }
  for (const HistoryEntry& each : finding.history)
    json["history"].push_back({{"run", each.run->name}, {"version", each.subject->version}, {"failed", each.failed}});
  return json;
}

}  // namespace assay
