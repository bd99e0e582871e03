#include "report/site.h"

#include <cstring>
#include <ranges>
#include <set>

#include "base/hash.h"
#include "host/environment.h"
#include "report/condition_text.h"
#include "report/finding_text.h"

namespace assay {
namespace {

constexpr std::size_t faults_on_overview = 3;

TemplateData rows_of(const std::vector<const Fault*>& faults) {
  return mapped(faults, [](const Fault* each) { return fault_row(*each); });
}

TemplateData library_data(const Site& site, const std::string& library) {
  std::vector<const Fault*> own;
  std::vector<const Fault*> open;
  for (const Fault& each : site.faults) {
    if (each.lead().subject().owner() != library) continue;
    own.push_back(&each);
    if (each.state != FindingState::fixed && each.severity < Severity::undecided) open.push_back(&each);
  }
  const Changes changes = changes_of(library, *site.history, site.faults);
  TemplateData data{{"title", library},
                    {"page", page_of("library", library)},
                    {"silent", std::ranges::count(open, Severity::silent, &Fault::severity)},
                    {"wrong", std::ranges::count(open, false, &Fault::is_gap)},
                    {"slow", std::ranges::count(open, true, &Fault::is_gap)},
                    {"faults", rows_of(own)},
                    {"opened", rows_of(changes.opened)},
                    {"fixed", rows_of(changes.fixed)},
                    {"regressed", rows_of(changes.regressed)},
                    {"is_first_run", changes.is_first_run},
                    {"last_run", ""},
                    {"version", ""}};
  open.resize(std::min(open.size(), faults_on_overview));
  data["worst"] = rows_of(open);
  if (changes.since != nullptr) {
    data["last_run"] = changes.since->started;
    data["version"] = std::ranges::find(changes.since->subjects, library, &RunSubject::owner)->version;
  }
  std::set<const Op*> decided;
  for (const auto& [name, grades] : site.grades) {
    for (const auto& [op, cells] : grades.ops) {
      if (grades.latest.subject->owner() == library && grades.state_of(*op) >= CellState::ok) decided.insert(op);
    }
  }
  data.update({{"ops_decided", decided.size()}, {"ops", op_table().size()}});
  return data;
}

TemplateData unchecked_ops_data(const SubjectGrades& own) {
  TemplateData data{{"name", version_text(*own.latest.subject)},
                    {"never_run", nullptr},
                    {"unsupported", nullptr},
                    {"checks", nullptr}};
  std::map<Check, std::vector<std::string>> undecided;
  for (const Op& op : op_table()) {
    if (const CellState state = own.state_of(op); state <= CellState::unsupported) {
      data[state == CellState::unchecked ? "never_run" : "unsupported"].push_back(op.name);
      continue;
    }
    for (const Check check : all_checks) {
      if (own.state_of(op, check) < CellState::ok) undecided[check].push_back(op.name);
    }
  }
  for (const auto& [check, ops] : undecided) data["checks"].push_back({{"name", meaning_of(check)}, {"ops", ops}});
  return data;
}

TemplateData unchecked_data(const Site& site, std::vector<std::string> workloads) {
  TemplateData data{{"title", "What was not checked"}, {"invalid", nullptr}};
  data["subjects"] = mapped(site.grades | std::views::values, unchecked_ops_data);
  for (const auto& [workload, by_pairing] : site.timelines) {
    for (const auto& [pairing, timeline] : by_pairing) {
      const TimedEntry& latest = *timeline.back().second;
      if (latest.verdict != Speed::invalid) {
        std::erase(workloads, workload);
      } else {
        data["invalid"].push_back(
            {{"workload", workload}, {"page", page_of("entry", workload)}, {"reason", latest.reason}});
      }
    }
  }
  data["untimed"] = workloads;
  return data;
}

}  // namespace

Site::Site(const History& of, PageSink to)
    : history(&of),
      sink(std::move(to)),
      faults(faults_of(of)),
      grades(latest_grades(of, faults)),
      timelines(timelines_of(of)) {
  std::map<std::string, std::set<std::string>> ids_by_cpu;
  for (const RunSummary& run : of.runs) {
    ids_by_cpu[run.cpu].insert(run.machine);
    // A gate or a bisection tells no library's state.
    if (run.outcomes.empty() && run.occurrences.empty() && run.timings.empty()) continue;
    for (const RunSubject& each : run.subjects) add_once(libraries, each.owner());
  }
  for (const auto& [cpu, ids] : ids_by_cpu) {
    for (const std::string& id : ids) machines[id] = ids.size() == 1 ? cpu : fmt::format("{} ({:.4})", cpu, id);
  }
}

void Site::page(const std::string& file, const std::string& name, TemplateData data) const {
  data["problems"] = mapped(history->problems, fit_for_record);
  sink(file, render("site/" + name + ".html", data));
}

std::string Site::machine_of(const RunSummary& run) const { return machines.at(run.machine); }

std::string page_of(const std::string& kind, const std::string& name) {
  const auto is_plain = [](unsigned char c) {
    return std::islower(c) != 0 || std::isdigit(c) != 0 || c == '_' || c == '-';
  };
  constexpr std::size_t longest = 64;
  return fmt::format(
      "{}-{}.html", kind,
      name.size() <= longest && std::ranges::all_of(name, is_plain) ? name : content_hash(name).substr(0, 12));
}

bool NaturalOrder::operator()(const std::string& a, const std::string& b) const {
  return strverscmp(a.c_str(), b.c_str()) < 0;
}

void render_site(const History& history, const std::vector<std::string>& workloads, const PatchesByFinding& patches,
                 const PageSink& sink) {
  const Site site(history, sink);
  TemplateData libraries = TemplateData::array();
  for (const std::string& library : site.libraries) {
    TemplateData data = library_data(site, library);
    site.page(page_of("library", library), "library", data);
    data.erase("faults");
    libraries.push_back(std::move(data));
  }
  const auto is_checked = [](const TemplateData& library) { return library.at("ops_decided") > 0; };
  std::stable_partition(libraries.begin(), libraries.end(), is_checked);
  site.page("index.html", "index",
            {{"title", "Overview"},
             {"libraries", libraries},
             {"runs", history.runs.size()},
             {"latest", history.runs.empty() ? "" : history.runs.back().started}});
  site.page("faults.html", "faults",
            {{"title", "Faults"}, {"libraries", libraries}, {"faults", mapped(site.faults, fault_row)}});
  site.page("coverage.html", "coverage", unchecked_data(site, workloads));
  render_fault_pages(site, patches);
  render_op_pages(site);
  render_speed_pages(site);
}

}  // namespace assay
