#include "workflow/ledger.h"

#include <regex>
#include <sstream>

#include "base/error.h"
#include "base/files.h"
#include "subject/entry.h"
#include "workflow/rerun.h"

namespace assay {
namespace {

Subject with_first_patches(Subject subject, std::size_t count, Mode mode) {
  if (subject.mode != mode) subject = subject.with_mode(mode);
  if (count == subject.entry->patches.size()) return subject;
  Entry entry = *subject.entry;
  subject.label += " before " + entry.patches[count].file.filename().string();
  entry.patches.resize(count);
  subject.entry = std::make_shared<const Entry>(std::move(entry));
  return subject;
}

void prove(const History& history, const Subject& subject, std::size_t patch, LedgerEntry& entry, std::uint64_t seed,
           Run& run) {
  const TrackedFinding& finding = history.find(entry.finding);
  const Mode mode = parse_mode(finding.subject().mode);
  const Subject before = with_first_patches(subject, patch, mode);
  const Subject after = with_first_patches(subject, patch + 1, mode);
  std::vector<Rerun> reruns = finding.is_gap() ? std::vector<Rerun>{{&finding, before, after}}
                                               : std::vector<Rerun>{{&finding, before}, {&finding, after}};
  rerun(history, reruns, seed, run);
  entry.holds = reruns[0].failed == true && (finding.is_gap() || reruns[1].failed == false);
  entry.evidence = finding.is_gap() ? reruns[0].evidence
                                    : fmt::format("before, {}; after, {}", reruns[0].evidence, reruns[1].evidence);
}

}  // namespace

std::vector<std::string> claims_of(const Patch& patch) {
  static const std::regex claim("fixes:", std::regex::icase);
  static const std::regex id(R"(\b[0-9a-f]{10}\b)");
  std::vector<std::string> ids;
  std::istringstream lines(read_file(patch.file));
  for (std::string line; std::getline(lines, line) && !line.starts_with("--- ");) {
    if (std::regex_search(line, claim))
      ids.insert(ids.end(), std::sregex_token_iterator(line.begin(), line.end(), id), std::sregex_token_iterator());
  }
  return ids;
}

std::vector<LedgerEntry> prove_patches(const History& history, const Subject& subject, std::uint64_t seed, Run& run) {
  std::vector<LedgerEntry> ledger;
  const std::vector<Patch>& patches = subject.entry->patches;
  for (std::size_t i = 0; i < patches.size(); ++i) {
    const std::string name = patches[i].file.filename();
    const std::vector<std::string> ids = claims_of(patches[i]);
    if (ids.empty()) ledger.push_back({subject.label, name, "", false, "it has no line 'Fixes: ID' above its diff"});
    for (const std::string& id : ids) {
      LedgerEntry& entry = ledger.emplace_back(LedgerEntry{subject.label, name, id});
      try {
        prove(history, subject, i, entry, seed, run);
      } catch (const InputError& error) {
        entry.evidence = fit_for_record(error.what());
      }
    }
  }
  return ledger;
}

}  // namespace assay
