#include "report/history.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "base/error.h"
#include "record/run.h"
#include "record/stored_runs.h"
#include "record/waivers.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

constexpr std::array<std::string_view, 4> state_names{"open", "regressed", "fixed", "waived"};

using Sightings = std::vector<std::pair<Occasion, const Incident*>>;

// A gap is a fact about one machine, so it stays open until each machine that showed it has shown it gone.
FindingState state_of(const TrackedFinding& finding) {
  struct Course {
    bool has_passed = false;
    bool is_failing = false;
  };
  std::map<std::string, Course> courses;
  for (const Occasion& each : finding.occasions) {
    Course& course = courses[finding.is_gap() ? each.run->machine : ""];
    course = {course.has_passed || !each.failed, each.failed};
  }
  FindingState state = FindingState::fixed;
  for (const auto& [machine, course] : courses) {
    if (course.is_failing && course.has_passed) return FindingState::regressed;
    if (course.is_failing) state = FindingState::open;
  }
  return state;
}

// `candidates` are all the runs of its subject, in order. Each is asked about the latest case before it.
TrackedFinding track(Sightings& sightings, const std::vector<Occasion>& candidates) {
  std::ranges::stable_sort(sightings, comes_before, &Sightings::value_type::first);
  TrackedFinding finding{sightings[0].first.run, sightings[0].second};
  auto next = sightings.begin();
  for (Occasion each : candidates) {
    std::optional<bool> failed;
    for (; next != sightings.end() && next->first.subject == each.subject; ++next) {
      finding.run = each.run;
      finding.incident = next->second;
      failed = true;
    }
    if (!failed) failed = each.run->fails(*finding.incident, each.subject - each.run->subjects.data());
    each.failed = failed.value_or(false);
    if (failed) finding.occasions.push_back(each);
  }
  finding.state = finding.measured = state_of(finding);
  return finding;
}

std::vector<TrackedFinding> findings_in(const std::vector<RunSummary>& runs) {
  std::map<std::string, Sightings> sightings;
  std::map<std::string, std::vector<Occasion>> by_subject;
  for (const RunSummary& run : runs) {
    for (const Participant& subject : run.subjects) by_subject[subject.name()].push_back({&run, &subject});
    for (const Incident& each : run.incidents)
      sightings[each.id].emplace_back(Occasion{&run, &run.subjects[each.subject]}, &each);
  }
  for (auto& [name, occasions] : by_subject) std::ranges::sort(occasions, comes_before);
  std::vector<TrackedFinding> findings;
  findings.reserve(sightings.size());
  for (auto& [id, own] : sightings) findings.push_back(track(own, by_subject[own[0].first.subject->name()]));
  return findings;
}

// The findings are sorted by id.
void attach_explanations(const std::vector<RunSummary>& runs, std::vector<TrackedFinding>& findings) {
  for (const RunSummary& run : runs) {
    for (const Explanation& each : run.explanations) {
      const std::size_t side = each.ratio().estimate > 1 ? 0 : 1;
      const auto slower = std::ranges::find(run.subjects, each.subjects.at(side), &Participant::label);
      const auto faster = std::ranges::find(run.subjects, each.subjects.at(1 - side), &Participant::label);
      if (slower == run.subjects.end() || faster == run.subjects.end() || !is_gap(speed_of(each.ratio()))) continue;
      const std::string id = gap_id(*slower, *faster, each.workload, each.threads);
      const auto found = std::ranges::lower_bound(findings, id, {}, &TrackedFinding::id);
      if (found == findings.end() || found->id() != id) continue;
      found->explanation = &each;
      found->explaining_run = &run;
    }
  }
}

// Without its local part, and such that 2.0rc1 comes before 2.0, and that before 2.0.post1 and 2.0.1.
std::string sortable(std::string version) {
  version.resize(std::min(version.find('+'), version.size()));
  const std::size_t end = version.find_last_not_of('.', version.find_first_not_of("0123456789.") - 1) + 1;
  const std::string suffix = version.substr(end);
  return version.substr(0, end) + (suffix.empty() || suffix.starts_with(".post") ? "#" : "!") + suffix;
}

Waivers::Facts facts_of(const TrackedFinding& finding) {
  const Incident& incident = *finding.incident;
  if (finding.is_gap()) return {{"subject", finding.subject().name()}, {"workload", incident.topic}};
  return {{"subject", finding.subject().name()},
          {"op", incident.topic},
          {"check", std::string(name_of(incident.check))},
          {"grade", std::string(name_of(incident.grade))},
          {"dtype", incident.dtype},
          {"trigger", incident.trigger}};
}

}  // namespace

std::string_view name_of(FindingState state) { return state_names.at(static_cast<int>(state)); }

FindingState parse_finding_state(std::string_view name) {
  const auto* found = std::ranges::find(state_names, name);
  if (found == state_names.end()) throw unknown_name("state", name, {state_names.begin(), state_names.end()});
  return static_cast<FindingState>(found - state_names.begin());
}

bool comes_before(const Occasion& a, const Occasion& b) {
  if (const int order = strverscmp(sortable(a.subject->version).c_str(), sortable(b.subject->version).c_str());
      order != 0)
    return order < 0;
  // Runs lie in order in one list, and so do the subjects of each.
  return std::pair(a.run, a.subject) < std::pair(b.run, b.subject);
}

History::History(const fs::path& folder) : record(folder) {
  const auto attempt = [](std::string& problem, const auto& work) {
    try {
      work();
    } catch (const InputError& error) {
      problem = error.what();
    }
  };
  const std::vector<fs::path> folders = run_folders(record);
  runs.resize(folders.size());
  problems.resize(folders.size());
  tbb::parallel_for(std::size_t{0}, folders.size(), [&](std::size_t i) {
    attempt(problems[i], [&] {
      const Json run = read_run(folders[i]);
      runs[i] = within(folders[i].string(), [&] { return summary_of(run, folders[i].filename()); });
    });
  });
  std::erase_if(runs, [](const RunSummary& run) { return run.name.empty(); });
  findings = findings_in(runs);
  attach_explanations(runs, findings);

  Waivers waivers;
  if (fs::exists(record / "waivers.toml"))
    attempt(problems.emplace_back(), [&] { waivers = Waivers(record / "waivers.toml"); });
  for (TrackedFinding& finding : findings) {
    attempt(problems.emplace_back(), [&] { finding.note = read_note(record, finding.id()); });
    if (finding.note.waived.empty()) finding.note.waived = waivers.reason_for(facts_of(finding));
    if (finding.is_open() && !finding.note.waived.empty()) finding.state = FindingState::waived;
  }
  std::ranges::stable_sort(findings, {}, [](const TrackedFinding& each) {
    return std::tuple(each.is_gap(), -each.incident->ratio.estimate, each.subject().name(), each.incident->topic,
                      each.incident->check);
  });
  std::erase(problems, "");
  for (const std::string& problem : problems)
    fmt::print(stderr, "assay: {}. It is left alone, and left out.\n", problem);
}

const TrackedFinding& History::find(const std::string& id) const {
  const auto matches = [&](const TrackedFinding& each) { return each.id().starts_with(id); };
  const auto count = std::ranges::count_if(findings, matches);
  if (count > 1) throw InputError("{} findings start with '{}'", count, id);
  if (count == 0) throw InputError("{} has no finding '{}'; 'assay findings' lists them", record.string(), id);
  return *std::ranges::find_if(findings, matches);
}

fs::path History::file_of(const TrackedFinding& finding, std::size_t position) {
  if (finding.is_gap()) return program_file(finding.incident->content);
  return fs::path("runs") / finding.run->name / finding.incident->cases.at(position).file;
}

}  // namespace assay
