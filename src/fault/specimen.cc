#include "fault/specimen.h"

#include <cctype>
#include <ranges>
#include <sstream>

#include "base/error.h"
#include "fault/run_summary.h"
#include "fuzz/triage.h"
#include "judge/ratios.h"

namespace assay {

Indices Specimen::arguments_of(const Case& variant) const {
  Indices positions = counting(static_cast<Index>(variant.inputs.size() - (form ? form->parameter_count() : 0)));
  std::erase_if(positions, [&](Index k) { return !is_floating(variant.inputs[k].dtype()); });
  return positions;
}

bool Trial::has_failed() const { return fails(verdict.grade) && !timed_out(verdict); }

bool Trial::has_passed() const { return is_right(verdict) || verdict.grade == Grade::imprecise; }

std::string gist_of(const Verdict& crash) {
  std::string outside_lists;
  int depth = 0;
  for (const char c : crash.detail) {
    if (c == '[') ++depth;
    if (depth == 0) outside_lists += c;
    if (c == ']' && depth > 0) --depth;
  }
  std::istringstream words(outside_lists);
  std::string gist;
  for (std::string word; words >> word;) {
    if (std::ranges::none_of(word, [](unsigned char c) { return std::isdigit(c) != 0; })) gist += word + " ";
  }
  return gist;
}

bool fail_alike(const Verdict& a, const Verdict& b) {
  return a.grade == b.grade && (a.grade != Grade::crashed || gist_of(a) == gist_of(b));
}

std::vector<Query> queries_of_order(int order) {
  std::vector<Query> queries;
  for (const Check check : std::views::reverse(all_checks)) {
    for (const std::string& nesting : nestings(check)) {
      if (derivative_order(check) == order) queries.push_back({check, nesting});
    }
  }
  return queries;
}

Query query_of(const std::string& nesting) {
  for (Query& query : queries_of_order(static_cast<int>(nesting.size()))) {
    if (query.nesting == nesting) return std::move(query);
  }
  throw InputError("no check has the nesting '{}'", nesting);
}

Worker& Lab::worker_of(const Subject& subject) {
  constexpr double timeout = 10;
  const WorkerOptions options{.timeout = subject.mode == Mode::compiled || subject.is_on_card() ? 0 : timeout,
                              .timeout_grows = true};
  return workers_.try_emplace(subject.label, subject, options).first->second;
}

Trial Lab::run(const Subject& subject, Case test, const Query& query, bool is_by_ratios, bool is_thorough) {
  // A kernel fails for lacking only the derivative that it was asked for.
  test.are_checks_named &= std::ranges::count(test.checks, query.check) > 0;
  test.checks = {query.check};
  if (query.check != Check::value) draw_probes(test, seed_);
  JudgingOptions options = is_thorough ? JudgingOptions{.seed = seed_} : hunting_options(seed_);
  if (is_by_ratios && query.check == Check::value) options.ratios = std::make_shared<const KnownValues>();
  Worker& worker = worker_of(subject);
  GradedCase graded = try_case(test, {query}, {&worker}, options);
  if (options.ratios && !fails(graded.verdicts[0].grade)) {
    options.ratios.reset();
    graded.verdicts = grade_all(test, graded.responses, options);
  }
  return {query, std::move(graded.responses[0].answer), std::move(graded.verdicts[0]), worker.pid() == 0};
}

}  // namespace assay
