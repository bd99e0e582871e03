#include "exam/responses.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/json.h"
#include "exam/carry_over.h"
#include "judge/judge.h"

namespace assay {

std::vector<Verdict> grade_all(const Case& test, const std::vector<Response>& responses,
                               const JudgingOptions& options) {
  Judge judge(test, options);
  std::vector<Verdict> verdicts(responses.size());
  Indices order = counting(std::ssize(responses));
  std::ranges::stable_sort(order, {}, [&](Index i) { return responses[i].query.check; });
  for (auto each = order.begin(); each != order.end(); ++each) {
    const Response& response = responses[*each];
    // Confirming a failure gives the same answer twice, and grading a large one is slow.
    const auto earlier = std::find_if(order.begin(), each, [&](Index i) {
      return responses[i].worker == response.worker && responses[i].query.check == response.query.check &&
             response.answer.status == Answer::ok && is_same(responses[i].answer, response.answer);
    });
    verdicts[*each] = earlier != each ? verdicts[*earlier] : judge.grade(response.query.check, response.answer);
  }
  for (std::size_t i = 0; i < responses.size(); ++i) {
    const std::vector<std::string> lowered = responses[i].worker->lowered_ops(test.program);
    if (lowered.empty() || !is_checked(verdicts[i].grade)) continue;
    std::string& detail = verdicts[i].detail;
    detail += fmt::format("{}simpler ops stood in for {}", detail.empty() ? "" : "; ", fmt::join(lowered, ", "));
  }
  return verdicts;
}

Json result_json(const CheckResult& result) {
  Json json = {{"subject", result.subject}, {"check", name_of(result.query.check)}, {"mode", result.query.nesting}};
  json.update(verdict_json(result.verdict));
  return json;
}

CheckResult read_result(const Json& json) {
  return {as_text(member(json, "subject")),
          {parse_check(as_text(member(json, "check"))), as_text(member(json, "mode"))},
          read_verdict(json)};
}

}  // namespace assay
