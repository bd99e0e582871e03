#include "workflow/replay.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/lists.h"
#include "base/progress.h"
#include "oracle/stored.h"

namespace assay {
namespace {

// Where a case came from.
struct Origin {
  const OracleLine* line;
  std::size_t probe;

  [[nodiscard]] const Translation& translation() const { return line->translations[probe]; }
};

std::vector<Check> checks_for(const Origin& origin, const ReplayOptions& options) {
  const OracleRecord& record = origin.line->record;
  std::vector<Check> checks = options.checks.empty() ? origin.translation().test.checks : options.checks;
  std::erase_if(checks, [&](Check check) {
    if (record.expects_error) return check != Check::vjp;
    return options.as_stored && (record.probes.empty() || !record.probes[origin.probe].stored.contains(check));
  });
  return checks;
}

std::vector<Verdict> grade(const Case& test, const Origin& origin, const std::vector<Response>& responses,
                           const ReplayOptions& options) {
  const OracleRecord& record = origin.line->record;
  if (responses.empty()) return {};
  if (!record.expects_error && !options.as_stored) return grade_all(test, responses, options.judging);
  return mapped(responses, [&](const Response& each) {
    if (record.expects_error) return grade_expected_error(each.answer, options.as_stored);
    const Check check = each.query.check;
    return grade_as_stored(test, check, each.answer, record.probes[origin.probe].stored.at(check),
                           record.tolerance(check));
  });
}

std::vector<CheckResult> all_unsupported(const Origin& origin, const std::vector<Worker>& workers,
                                         const ReplayOptions& options) {
  const Verdict verdict{.grade = Grade::unsupported,
                        .detail = "the record cannot be replayed: " + origin.translation().obstacle};
  std::vector<CheckResult> results;
  for (const Worker& worker : workers) {
    for (const Query& query : queries_of({.checks = checks_for(origin, options)}))
      results.push_back({worker.subject().label, query, verdict});
  }
  return results;
}

}  // namespace

int replay(const Database& database, std::vector<Worker>& workers, const ReplayOptions& options,
           const ReplaySink& sink) {
  std::vector<WorkerPool> pools(workers.begin(), workers.end());
  std::set<std::string> obstacles;
  return database.read(options.filter, [&](const std::vector<OracleLine>& lines) {
    std::vector<Origin> origins;
    std::vector<Case> cases;
    for (const OracleLine& line : lines) {
      for (std::size_t probe = 0; probe < line.translations.size(); ++probe) {
        const Origin& origin = origins.emplace_back(Origin{&line, probe});
        const std::string& obstacle = origin.translation().obstacle;
        if (!obstacle.empty() && obstacles.insert(obstacle).second)
          tell("assay: {}, and any record like it, cannot be replayed: {}\n", line.place(), obstacle);
        Case& test = cases.emplace_back(origin.translation().test);
        test.checks = obstacle.empty() ? checks_for(origin, options) : std::vector<Check>();
      }
    }
    const auto grader = [&](std::size_t i, const std::vector<Response>& responses) {
      return grade(cases[i], origins[i], responses, options);
    };
    examine(cases, pools, grader, [&](std::size_t i, std::vector<CheckResult> results) {
      if (!origins[i].translation().obstacle.empty()) results = all_unsupported(origins[i], workers, options);
      sink(cases[i], origins[i].line->record, results);
    });
  });
}

}  // namespace assay
