#include "fuzz/triage.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "exam/carry_over.h"
#include "judge/reason.h"

namespace assay {
namespace {

// A fault that shows on so few ordinary elements shows on nearly every case, and hides any other.
constexpr Index few_elements = 9;

// The way in which a verdict fails, without its numbers.
std::string symptom_of(const Verdict& verdict) {
  if (verdict.grade == Grade::imprecise) return "imprecise";
  constexpr std::array of_numbers{Reason::none, Reason::whole_tensor, Reason::wrong_scale, Reason::too_large};
  if (std::ranges::count(of_numbers, verdict.reason) > 0) return "answer";
  if (verdict.reason != Reason::crashed) return std::string(name_of(verdict.reason));
  // Only the subject's own words tell one crash from another.
  std::string words = verdict.detail.substr(0, verdict.detail.find_first_of(":.["));
  std::erase_if(words, [](unsigned char c) { return std::isalpha(c) == 0; });
  return words;
}

std::string look_of(std::size_t subject, const Form& form, const Case& test, const Query& query,
                    const Verdict& verdict) {
  return fmt::format("{} {} {} {} {}", subject, form.topic(), query.nesting, name_of(main_dtype(test)),
                     symptom_of(verdict));
}

// Whether a fault that shows on ordinary values must show in the other case too.
bool hides(const Case& plain, const Case& other) {
  const auto is_few = [](const Tensor& input) { return input.size() <= few_elements; };
  const auto fits_in = [](const Tensor& a, const Tensor& b) {
    return std::ranges::equal(a.shape(), b.shape(), std::less_equal());
  };
  return std::ranges::all_of(plain.inputs, is_few) || std::ranges::equal(plain.inputs, other.inputs, fits_in);
}

}  // namespace

Dtype main_dtype(const Case& test) {
  const auto floating = std::ranges::find_if(test.inputs, is_floating, &Tensor::dtype);
  return (floating != test.inputs.end() ? *floating : test.inputs[0]).dtype();
}

GradedCase try_case(const Case& test, const std::vector<Query>& queries, const std::vector<Worker*>& workers,
                    const JudgingOptions& options) {
  GradedCase graded;
  for (Worker* worker : workers) {
    std::vector<Answer> answers = worker->run(test, queries);
    for (std::size_t q = 0; q < queries.size(); ++q)
      graded.responses.push_back({worker, queries[q], std::move(answers[q])});
  }
  const Regrade grade = [&](const std::vector<Response>& responses) { return grade_all(test, responses, options); };
  graded.verdicts = grade(graded.responses);
  // Carry-overs are removed here only for subjects that start quickly. `confirm` finds those of the others.
  for (Worker* worker : workers) {
    const auto itself = [&]() -> Worker& { return *worker; };
    if (worker->starts_quickly())
      remove_carry_over(test, {}, *worker, itself, grade, graded.responses, graded.verdicts);
  }
  return graded;
}

bool timed_out(const Verdict& verdict) { return verdict.reason == Reason::timed_out; }

bool Triage::counts(const GradedCase& graded, std::size_t position) const {
  if (!fails(graded.verdicts[position].grade, options_.strict)) return false;
  const Response& own = graded.responses[position];
  bool is_contested = false;
  for (std::size_t i = 0; i < graded.verdicts.size(); ++i) {
    const std::string& nesting = graded.responses[i].query.nesting;
    if (graded.responses[i].worker != own.worker) {
      is_contested |= nesting == own.query.nesting && graded.verdicts[i].grade == Grade::ok;
    } else if (i != position && own.query.nesting.ends_with(nesting) &&
               fails(graded.verdicts[i].grade, options_.strict)) {
      return false;  // It is the derivative of something that is off already.
    }
  }
  return is_contested || !options_.needs_disagreement;
}

void Triage::consider(const Drawn& drawn, const GradedCase& graded, Index number) {
  const std::size_t queries = graded.verdicts.size() / workers_.size();
  for (std::size_t i = 0; i < graded.verdicts.size(); ++i) {
    if (!counts(graded, i)) continue;
    const Response& response = graded.responses[i];
    const std::string look =
        fmt::format("{} {} {}", look_of(i / queries, drawn.form, drawn.test, response.query, graded.verdicts[i]),
                    static_cast<int>(drawn.filling), has_view(drawn.test));
    const auto [entry, is_new] = group_by_look_.try_emplace(look, failure_groups_.size());
    if (is_new) {
      failure_groups_.push_back({i / queries, response.query.nesting, number});
      backlog_.push_back({drawn.form, drawn.test, response.query, response.answer, graded.verdicts[i]});
    }
    ++failure_groups_[entry->second].hits;
  }
}

void Triage::investigate_next(double patience) {
  FailureGroup& group = failure_groups_[failure_groups_.size() - backlog_.size()];
  Failure failure = std::move(backlog_.front());
  backlog_.pop_front();
  const auto known = by_look_.find(look_of(group.subject, failure.form, failure.test, failure.query, failure.verdict));
  const bool is_known = known != by_look_.end() && hides(candidates_[known->second].failure.test, failure.test);
  group.candidate = is_known ? known->second : investigate(group, std::move(failure), patience);
}

std::vector<Candidate> Triage::candidates() && {
  for (const FailureGroup& group : failure_groups_) {
    Finding& finding = candidates_[group.candidate].finding;
    finding.hits += group.hits;
    if (std::ranges::count(finding.modes, group.nesting) == 0) finding.modes.push_back(group.nesting);
  }
  return std::move(candidates_);
}

std::size_t Triage::investigate(const FailureGroup& group, Failure original, double patience) {
  const std::size_t subject = group.subject;
  const std::vector<Worker*> asked = options_.needs_disagreement ? workers_ : std::vector{workers_[subject]};
  Verdict latest = original.verdict;
  std::size_t calls = original.form.calls.size();
  const Retry retry = [&](Failure& candidate) {
    GradedCase again = try_case(candidate.test, {candidate.query}, asked, hunting_options(options_.seed));
    const std::size_t own = options_.needs_disagreement ? subject : 0;
    candidate.verdict = again.verdicts[own];
    candidate.answer = again.responses[own].answer;
    // The ops around a faulty one change the wording of its error.
    const bool is_part = candidate.form.calls.size() < calls && candidate.verdict.grade == latest.grade;
    if (!counts(again, own) || (!is_part && symptom_of(candidate.verdict) != symptom_of(latest))) return false;
    latest = candidate.verdict;
    calls = candidate.form.calls.size();
    return true;
  };
  auto [failure, trigger] = shrink(original, retry, options_.seed, patience);

  const std::string symptom = symptom_of(failure.verdict);
  const Check check = failure.query.check;
  const Dtype dtype = main_dtype(failure.test);
  const std::string cause =
      fmt::format("{} {} {} {} {}", subject, failure.form.topic(), derivative_order(check), symptom, trigger);
  const auto [entry, is_new] =
      by_cause_.try_emplace(fmt::format("{} {} {}", cause, name_of(check), name_of(dtype)), candidates_.size());
  if (trigger == plain_trigger)
    by_look_[look_of(subject, failure.form, failure.test, failure.query, failure.verdict)] = entry->second;
  if (is_new) {
    const int number = groups_.try_emplace(cause, groups_.size() + 1).first->second;
    Finding finding{.op = failure.form.topic(),
                    .dtype = dtype,
                    .trigger = trigger,
                    .group = number,
                    .first_case = group.first_case};
    candidates_.push_back({subject, std::move(finding), std::move(failure), nullptr, std::move(original)});
  }
  return entry->second;
}

}  // namespace assay
