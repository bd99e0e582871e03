#include "workflow/standing.h"

#include <ctime>
#include <ranges>

#include "base/files.h"
#include "base/progress.h"
#include "report/issue.h"
#include "workflow/diagnosing.h"
#include "workflow/export.h"
#include "workflow/mended.h"
#include "workflow/regression_entry.h"
#include "workflow/rerun.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

bool is_of_subject(const TrackedFinding& finding, const Subject& subject) {
  return !finding.subject().is_kernel && stands_for(subject, finding.subject());
}

// One that has come back stays among them, so that its shard goes on failing.
bool was_closed(const Fault& fault, const Subject& subject, bool of_gaps) {
  return (fault.state == FindingState::fixed || fault.state == FindingState::regressed) && fault.is_gap() == of_gaps &&
         is_of_subject(fault.lead(), subject);
}

// The mark is a finding's, since faults are regrouped. It lies in the record, since an issue's file is moved away.
fs::path filing_mark(const fs::path& record, const TrackedFinding& finding) { return record / "filed" / finding.id(); }

// A reproducer is worth having, and no reason to withhold the issue.
std::map<std::string, std::string> issue_files(const History& history, const Fault& fault, const Subject& subject) {
  try {
    std::vector<Subject> subjects{subject_for(fault.lead().subject(), {subject})};
    if (fault.is_gap()) subjects.push_back(subject_for(fault.lead().baseline(), {}));
    return export_finding(history, {&fault}, subjects, {}).files;
  } catch (const std::runtime_error& error) {
    tell("assay: the issue of {} has no reproducer: {}\n", fault.id, error.what());
    return {{"issue.md", issue_markdown(history, {&fault}, {})}};
  }
}

void file_issues(const History& history, const fs::path& folder, const Subject& subject, std::vector<fs::path>& files) {
  const auto is_filed = [&](const TrackedFinding* each) { return fs::exists(filing_mark(history.record, *each)); };
  for (const Fault& fault : faults_of(history)) {
    if (fault.state == FindingState::fixed || fault.severity >= Severity::undecided ||
        !is_of_subject(fault.lead(), subject))
      continue;
    if (std::ranges::none_of(fault.findings, is_filed)) {
      fs::create_directories(folder);
      publish_folder(folder / fault.id, issue_files(history, fault, subject));
      files.push_back(folder / fault.id / "issue.md");
    }
    for (const TrackedFinding* each : fault.findings) {
      if (!is_filed(each)) write_file(filing_mark(history.record, *each), fault.id + "\n");
    }
  }
}

void add_entries(const History& history, const fs::path& folder, const Subject& subject, std::vector<fs::path>& files) {
  for (const TrackedFinding& each : history.findings) {
    const fs::path file = folder / (each.id() + ".json");
    if (!each.is_gap() || each.state != FindingState::fixed || !is_of_subject(each, subject) || fs::exists(file))
      continue;
    // The case comes last, so that it never lacks its tensors.
    const std::map<std::string, std::string> entry = regression_entry(history, each);
    for (const auto& [name, content] : std::views::reverse(entry)) write_file(folder / name, content);
    files.push_back(file);
  }
}

}  // namespace

std::chrono::sys_days start_of_period(std::chrono::sys_days day, int days) {
  constexpr std::chrono::sys_days monday{std::chrono::year(1900) / 1 / 1};
  return day - (day - monday) % days;
}

std::chrono::sys_days parse_day(const std::string& text) {
  if (text.empty()) return std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now());
  std::tm parts{};
  const char* end = strptime(text.c_str(), "%Y-%m-%d", &parts);
  const std::chrono::year_month_day day = std::chrono::year(parts.tm_year + 1900) / (parts.tm_mon + 1) / parts.tm_mday;
  if (end == nullptr || *end != '\0' || !day.ok()) throw InputError("--date: '{}' is no day such as 2027-01-31", text);
  return day;
}

bool has_closed(const fs::path& record, const Subject& subject, bool of_gaps) {
  const History history(record);
  return std::ranges::any_of(faults_of(history), [&](const Fault& each) { return was_closed(each, subject, of_gaps); });
}

std::string check_closed(const fs::path& record, const Subject& subject, bool of_gaps, std::uint64_t seed, Run& run) {
  const History history(record);
  const std::vector<Fault> faults = faults_of(history);
  const auto finders = [&](const TrackedFinding& each) { return Finder{subject_for(each.subject(), {subject})}; };
  std::string anomaly;
  for (const Fault& fault : faults) {
    if (!was_closed(fault, subject, of_gaps)) continue;
    const MendingProof proof = prove_mended(history, faults, fault, finders, seed, run);
    if (proof.is_mended) continue;
    const std::string doubt =
        fmt::format("the closed fault {} could not be decided: {}", fault.id, last_lines(proof.evidence, 1));
    tell("assay: {}\n", doubt);
    // Noise alone can leave a ratio open.
    if (!of_gaps) anomaly = doubt;
  }
  return anomaly;
}

std::vector<fs::path> file_news(const StandingAudits& standing, const Subject& subject, const fs::path& record) {
  auto history = std::make_unique<History>(record);
  std::vector<const TrackedFinding*> own;
  for (const TrackedFinding& each : history->findings) {
    if (is_of_subject(each, subject)) own.push_back(&each);
  }
  // Only experiments tell a new fault from a new symptom of an old one.
  if (diagnose_findings(*history, own, "", {"faults"}, 0)) history = std::make_unique<History>(record);
  std::vector<fs::path> files;
  file_issues(*history, standing.issues, subject, files);
  add_entries(*history, standing.regressions, subject, files);
  return files;
}

}  // namespace assay
