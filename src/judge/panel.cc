#include "judge/panel.h"

#include <map>

#include "base/json.h"
#include "judge/judge.h"
#include "judge/peers.h"

namespace assay {

std::vector<Verdict> grade_all(const Case& test, const std::vector<Testimony>& testimonies,
                               const JudgingOptions& options) {
  Judge judge(test, options);
  std::vector<Verdict> verdicts(testimonies.size());
  std::map<Check, std::vector<const Testimony*>> too_large;
  for (std::size_t i = 0; i < testimonies.size(); ++i) {
    if (std::optional<Verdict> verdict = judge.grade(testimonies[i].query.check, testimonies[i].answer)) {
      verdicts[i] = std::move(*verdict);
    } else {
      too_large[testimonies[i].query.check].push_back(&testimonies[i]);
    }
  }
  for (const auto& [check, peers] : too_large) {
    std::vector<Verdict> compared = grade_by_peers(test, peers, options.seed);
    for (std::size_t k = 0; k < peers.size(); ++k) verdicts[peers[k] - testimonies.data()] = std::move(compared[k]);
  }
  return verdicts;
}

Json result_json(const CheckResult& result) {
  Json json = {{"subject", result.subject}, {"check", name_of(result.query.check)}, {"mode", result.query.nesting}};
  add_verdict(json, result.verdict);
  return json;
}

CheckResult read_result(const Json& json) {
  return {as_text(member(json, "subject")),
          {parse_check(as_text(member(json, "check"))), as_text(member(json, "mode"))},
          read_verdict(json)};
}

std::vector<Query> queries_of(const Case& test) {
  std::vector<Query> queries;
  for (const Check check : test.checks) {
    for (const std::string& nesting : nestings(check)) queries.push_back({check, nesting});
  }
  return queries;
}

}  // namespace assay
