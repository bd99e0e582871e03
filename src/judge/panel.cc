#include "judge/panel.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/json.h"
#include "judge/judge.h"
#include "judge/peers.h"

namespace assay {
namespace {

bool is_repeated(const Testimony& first, const Testimony& second) {
  const Answer& a = first.answer;
  const Answer& b = second.answer;
  if (first.worker != second.worker || first.query.check != second.query.check || a.status != b.status ||
      !is_gradient(first.query.check) || a.tensors != b.tensors || a.watch.has_value() != b.watch.has_value())
    return false;
  return !a.watch || (a.watch->inputs_after == b.watch->inputs_after && a.watch->again == b.watch->again &&
                      a.watch->after_change == b.watch->after_change);
}

}  // namespace

std::vector<Verdict> grade_all(const Case& test, const std::vector<Testimony>& testimonies,
                               const JudgingOptions& options) {
  Judge judge(test, options);
  std::vector<Verdict> verdicts(testimonies.size());
  std::map<Check, std::vector<const Testimony*>> too_large;
  for (std::size_t i = 0; i < testimonies.size(); ++i) {
    // Grading a large gradient is slow, and confirming a failure gives the same answer twice.
    const auto earlier =
        std::ranges::find_if(testimonies, [&](const Testimony& each) { return is_repeated(each, testimonies[i]); }) -
        testimonies.begin();
    if (std::cmp_less(earlier, i) && verdicts[earlier].basis == Basis::projections) {
      verdicts[i] = verdicts[earlier];
    } else if (std::optional<Verdict> verdict = judge.grade(testimonies[i].query.check, testimonies[i].answer)) {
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
