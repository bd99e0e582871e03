#include "workflow/audit.h"

#include <tbb/parallel_for.h>

#include "judge/coverage.h"
#include "judge/tally.h"
#include "oracle/copy.h"

namespace assay {
namespace {

struct Sharpness {
  int planted = 0;
  int passed_by_record = 0;
  int flagged_by_assay = 0;
  int failed_by_assay = 0;
};

class Findings {
 public:
  void add(const OracleLine& line, const Translation& translation, const ProbeAudit& audit) {
    ++worths_[audit.worth];
    const auto entry = [&] { return Json{{"id", translation.test.name}, {"place", line.place()}}; };
    if (audit.worth == ProbeAudit::empty || audit.worth == ProbeAudit::all_zero)
      vacuous_.emplace_back(entry())["reason"] = name_of(audit.worth);
    if (audit.worth == ProbeAudit::unreplayable) unreplayable_.emplace_back(entry())["reason"] = translation.obstacle;
    if (!translation.recovered.empty()) incomplete_.emplace_back(entry())["reason"] = translation.recovered;
    for (const auto& [check, verdict] : audit.references) {
      references_.add(verdict.grade);
      coverage_.add(translation.test, "stored references", check, verdict);
      if (!fails(verdict.grade, true)) continue;
      Json& off = off_.emplace_back(entry());
      off["op"] = line.record.op;
      off["check"] = name_of(check);
      add_verdict(off, verdict);
    }
    for (const Check check : audit.inconsistent) inconsistent_.emplace_back(entry())["check"] = name_of(check);
    Json missed = Json::array();
    for (const PlantedError& each : audit.planted) {
      Sharpness& sharpness = sharpness_[{each.factor, each.check}];
      ++sharpness.planted;
      sharpness.passed_by_record += each.by_record == Grade::ok ? 1 : 0;
      sharpness.flagged_by_assay += fails(each.by_assay, true) ? 1 : 0;
      sharpness.failed_by_assay += fails(each.by_assay) ? 1 : 0;
      if (each.by_record == Grade::ok) missed.push_back({{"check", name_of(each.check)}, {"factor", each.factor}});
    }
    if (!missed.empty()) loose_.emplace_back(entry())["passes"] = missed;
  }

  [[nodiscard]] Json json(int broken) const {
    Json records = Json::object();
    for (const auto& [worth, count] : worths_) records[name_of(worth)] = count;
    Json sharpness = Json::array();
    for (const auto& [key, each] : sharpness_) {
      sharpness.push_back({{"factor", key.first},
                           {"check", name_of(key.second)},
                           {"planted", each.planted},
                           {"passed_by_record", each.passed_by_record},
                           {"flagged_by_assay", each.flagged_by_assay},
                           {"failed_by_assay", each.failed_by_assay}});
    }
    return {{"records", records},
            {"counts", references_.json()},
            {"sharpness", sharpness},
            {"off", off_},
            {"inconsistent", inconsistent_},
            {"loose", loose_},
            {"vacuous", vacuous_},
            {"unreplayable", unreplayable_},
            {"incomplete", incomplete_},
            {"broken_lines", broken},
            {"coverage", coverage_.json()}};
  }

 private:
  std::map<ProbeAudit::Worth, int> worths_;
  std::map<std::pair<double, Check>, Sharpness> sharpness_;
  Tally references_;
  Coverage coverage_;
  Json off_ = Json::array();
  Json inconsistent_ = Json::array();
  Json loose_ = Json::array();
  Json vacuous_ = Json::array();
  Json unreplayable_ = Json::array();
  Json incomplete_ = Json::array();
};

}  // namespace

Json audit_database(const Database& database, const RecordFilter& filter, const JudgingOptions& judging,
                    const std::filesystem::path& tight_copy) {
  std::optional<DatabaseCopy> copy;
  if (!tight_copy.empty()) copy.emplace(tight_copy);
  Findings findings;
  const int broken = database.read(filter, [&](const std::vector<OracleLine>& lines) {
    std::vector<std::vector<ProbeAudit>> audits(lines.size());
    tbb::parallel_for(std::size_t{0}, lines.size(), [&](std::size_t i) {
      const OracleLine& line = lines[i];
      for (std::size_t probe = 0; line.record.has_references() && probe < line.translations.size(); ++probe) {
        audits[i].push_back(audit_probe(line.record, probe, line.translations[probe], {judging, copy.has_value()}));
      }
    });
    for (std::size_t i = 0; i < lines.size(); ++i) {
      for (std::size_t probe = 0; probe < audits[i].size(); ++probe)
        findings.add(lines[i], lines[i].translations[probe], audits[i][probe]);
      if (copy) copy->append(lines[i].file, tightened(lines[i].text, lines[i].record, audits[i]));
    }
  });
  if (copy) copy->finish();
  return findings.json(broken);
}

}  // namespace assay
