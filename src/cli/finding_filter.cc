#include "cli/finding_filter.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/progress.h"

namespace assay {

std::vector<Option> FindingFilter::options(std::vector<Option> more) {
  more.insert(more.begin(), {{"--id,ID", &ids, "Only these findings. The start of an id is enough"},
                             {"--kind", &kind, "Only the wrong results or the gaps: wrong or slow"},
                             {"--state", &states, "Only these: open, regressed, fixed, waived"},
                             {"--op", &topics, "Only these ops, workloads or suites"}});
  return more;
}

std::vector<const TrackedFinding*> FindingFilter::select(const History& history) const {
  if (!kind.empty() && kind != "wrong" && kind != "slow") throw unknown_name("kind", kind, {"wrong", "slow"});
  std::set<FindingState> wanted_states;
  for (const std::string& name : states) wanted_states.insert(parse_finding_state(name));
  std::set<const TrackedFinding*> named;
  for (const std::string& id : ids) named.insert(&history.find(id));
  std::set<std::string> known;
  const auto add_topic = [&](const std::string& topic) { known.insert({topic, topic.substr(0, topic.find('/'))}); };
  for (const Op& op : op_table()) add_topic(op.name);
  for (const TrackedFinding& each : history.findings) add_topic(each.latest->topic);
  for (const RunSummary& run : history.runs) {
    for (const TimedEntry& each : run.timings) add_topic(each.workload);
  }
  for (const std::string& topic : topics) {
    if (!known.contains(topic)) throw unknown_name("op or workload", topic, {known.begin(), known.end()});
  }
  std::vector<const TrackedFinding*> selected;
  for (const TrackedFinding& each : history.findings) {
    const auto is_topic = [&](const std::string& topic) { return (each.latest->topic + "/").starts_with(topic + "/"); };
    if ((ids.empty() || named.contains(&each)) && (kind.empty() || each.is_gap() == (kind == "slow")) &&
        (states.empty() || wanted_states.contains(each.state)) &&
        (topics.empty() || std::ranges::any_of(topics, is_topic)))
      selected.push_back(&each);
  }
  return selected;
}

std::vector<const TrackedFinding*> of_owners(std::vector<const TrackedFinding*> findings,
                                             const std::vector<std::string>& owners, const History& history) {
  std::set<std::string> known;
  for (const RunSummary& run : history.runs) {
    for (const RunSubject& each : run.subjects) known.insert({each.owner(), each.name()});
  }
  for (const std::string& name : owners) {
    if (!known.contains(name)) throw unknown_name("subject of the record", name, {known.begin(), known.end()});
  }
  std::erase_if(findings, [&](const TrackedFinding* each) {
    const auto is_it = [&](const std::string& name) {
      return name == each->subject().owner() || name == each->subject().name();
    };
    return !owners.empty() && std::ranges::none_of(owners, is_it);
  });
  return findings;
}

std::vector<Fault> faults_with_warnings(History& history) {
  const std::size_t known = history.problems.size();
  std::vector<Fault> faults = faults_of(history, &history.problems);
  for (std::size_t k = known; k < history.problems.size(); ++k)
    tell("assay: {}. The note is not followed.\n", history.problems[k]);
  return faults;
}

Exit unless_damaged(const History& history, Exit status) {
  return history.problems.empty() || status == Exit::failed ? status : Exit::bad_input;
}

}  // namespace assay
