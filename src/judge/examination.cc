#include "judge/examination.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <future>
#include <span>

#include "base/error.h"
#include "judge/carry_over.h"

namespace assay {
namespace {

// Enough to keep every core busy, and few enough for progress to show.
constexpr std::size_t cases_per_round = 48;

}  // namespace

std::vector<Worker> start_workers(const std::vector<Subject>& subjects, const WorkerOptions& options) {
  for (const Subject& subject : subjects) {
    if (std::ranges::count(subjects, subject.label, &Subject::label) > 1)
      throw InputError("'{}' is named twice", subject.label);
  }
  std::vector<Worker> workers;
  workers.reserve(subjects.size());
  for (const Subject& subject : subjects) workers.emplace_back(subject, options);
  return workers;
}

void examine(const std::vector<Case>& cases, std::vector<Worker>& workers, const JudgingOptions& options,
             const ResultSink& sink) {
  const auto against_reference = [&](std::size_t position, const std::vector<Testimony>& testimonies) {
    return grade_all(cases[position], testimonies, options);
  };
  std::vector<Crew> crews(workers.begin(), workers.end());
  examine(cases, crews, against_reference, sink);
}

void examine(const std::vector<Case>& cases, std::vector<Crew>& crews, const Grader& grader, const ResultSink& sink) {
  const auto round_from = [&](std::size_t first) {
    return std::span(cases).subspan(first, std::min(cases_per_round, cases.size() - first));
  };
  const auto ask = [&](std::size_t w, std::size_t first) {
    return std::async(std::launch::async, &Crew::answers_to, &crews[w], round_from(first));
  };
  std::vector<decltype(ask(0, 0))> asked(crews.size());
  const bool starts_fresh = std::ranges::none_of(crews, [](const Crew& crew) { return crew.lead().is_used(); });
  for (std::size_t w = 0; w < crews.size(); ++w) asked[w] = ask(w, 0);
  for (std::size_t first = 0; first < cases.size(); first += cases_per_round) {
    const auto round = round_from(first);
    std::vector<std::vector<Testimony>> testimonies(round.size());
    for (std::size_t w = 0; w < crews.size(); ++w) {
      std::vector<std::vector<Answer>> answers = asked[w].get();
      // The subject works on the next round while this one is graded.
      if (first + cases_per_round < cases.size()) asked[w] = ask(w, first + cases_per_round);
      for (std::size_t c = 0; c < round.size(); ++c) {
        const std::vector<Query> queries = queries_of(round[c]);
        for (std::size_t q = 0; q < queries.size(); ++q) {
          testimonies[c].push_back({&crews[w].lead(), queries[q], std::move(answers[c][q])});
        }
      }
    }
    std::vector<std::vector<Verdict>> verdicts(round.size());
    tbb::parallel_for(std::size_t{0}, round.size(), [&](std::size_t c) {
      verdicts[c] = within(round[c].name, [&] { return grader(first + c, testimonies[c]); });
    });
    for (std::size_t c = 0; c < round.size(); ++c) {
      const Regrade regrade = [&](const std::vector<Testimony>& fresh) {
        return within(round[c].name, [&] { return grader(first + c, fresh); });
      };
      for (Crew& crew : crews) {
        if (starts_fresh && first + c == 0) break;
        const auto witness = [&]() -> Worker& { return crew.witness(); };
        remove_carry_over(round[c], std::span(cases).first(first + c), crew.lead(), witness, regrade, testimonies[c],
                          verdicts[c]);
      }
      std::vector<CheckResult> results;
      results.reserve(verdicts[c].size());
      for (std::size_t k = 0; k < verdicts[c].size(); ++k) {
        results.push_back(
            {testimonies[c][k].worker->subject().label, testimonies[c][k].query, std::move(verdicts[c][k])});
      }
      sink(first + c, std::move(results));
    }
  }
}

}  // namespace assay
