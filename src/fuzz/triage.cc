#include "fuzz/triage.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "judge/carry_over.h"
#include "judge/reason.h"

namespace assay {
namespace {

// A fault that shows on so few ordinary elements shows on nearly every case, and hides any other.
constexpr Index few_elements = 9;

// The way in which a verdict fails, without its numbers.
std::string symptom_of(const Verdict& verdict) {
  if (verdict.grade == Grade::imprecise) return "imprecise";
  if (verdict.reason == Reason::none || verdict.reason == Reason::whole_tensor || verdict.reason == Reason::too_large)
    return "answer";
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

Trial try_case(const Case& test, const std::vector<Query>& queries, const std::vector<Worker*>& workers,
               const JudgingOptions& options) {
  Trial trial;
  for (Worker* worker : workers) {
    std::vector<Answer> answers = worker->run(test, queries);
    for (std::size_t q = 0; q < queries.size(); ++q)
      trial.testimonies.push_back({worker, queries[q], std::move(answers[q])});
  }
  const Regrade grade = [&](const std::vector<Testimony>& testimonies) {
    return grade_all(test, testimonies, options);
  };
  trial.verdicts = grade(trial.testimonies);
  // For the other subjects, confirmation tells what earlier cases caused.
  for (Worker* worker : workers) {
    const auto itself = [&]() -> Worker& { return *worker; };
    if (worker->starts_quickly())
      remove_carry_over(test, {}, *worker, itself, grade, trial.testimonies, trial.verdicts);
  }
  return trial;
}

bool timed_out(const Verdict& verdict) { return verdict.reason == Reason::timed_out; }

bool Triage::counts(const Trial& trial, std::size_t position) const {
  if (!fails(trial.verdicts[position].grade, options_.strict)) return false;
  const Testimony& own = trial.testimonies[position];
  bool is_contested = false;
  for (std::size_t i = 0; i < trial.verdicts.size(); ++i) {
    const std::string& nesting = trial.testimonies[i].query.nesting;
    if (trial.testimonies[i].worker != own.worker) {
      is_contested |= nesting == own.query.nesting && trial.verdicts[i].grade == Grade::ok;
    } else if (i != position && own.query.nesting.ends_with(nesting) &&
               fails(trial.verdicts[i].grade, options_.strict)) {
      return false;  // It is the derivative of something that is off already.
    }
  }
  return is_contested || !options_.needs_disagreement;
}

void Triage::consider(const Drawn& drawn, const Trial& trial, Index number) {
  const std::size_t queries = trial.verdicts.size() / workers_.size();
  for (std::size_t i = 0; i < trial.verdicts.size(); ++i) {
    if (!counts(trial, i)) continue;
    const Testimony& testimony = trial.testimonies[i];
    const std::string look =
        fmt::format("{} {} {}", look_of(i / queries, drawn.form, drawn.test, testimony.query, trial.verdicts[i]),
                    static_cast<int>(drawn.filling), has_view(drawn.test));
    const auto [entry, is_new] = sighting_by_look_.try_emplace(look, sightings_.size());
    if (is_new) {
      sightings_.push_back({i / queries, testimony.query.nesting, number});
      backlog_.push_back({drawn.form, drawn.test, testimony.query, testimony.answer, trial.verdicts[i]});
    }
    ++sightings_[entry->second].hits;
  }
}

void Triage::investigate_next(double patience) {
  Sighting& sighting = sightings_[sightings_.size() - backlog_.size()];
  Failure failure = std::move(backlog_.front());
  backlog_.pop_front();
  const auto known =
      by_look_.find(look_of(sighting.subject, failure.form, failure.test, failure.query, failure.verdict));
  const bool is_known = known != by_look_.end() && hides(suspicions_[known->second].failure.test, failure.test);
  sighting.suspicion = is_known ? known->second : investigate(sighting, std::move(failure), patience);
}

std::vector<Suspicion> Triage::suspicions() && {
  for (const Sighting& sighting : sightings_) {
    Finding& finding = suspicions_[sighting.suspicion].finding;
    finding.hits += sighting.hits;
    if (std::ranges::count(finding.modes, sighting.nesting) == 0) finding.modes.push_back(sighting.nesting);
  }
  return std::move(suspicions_);
}

std::size_t Triage::investigate(const Sighting& sighting, Failure original, double patience) {
  const std::size_t subject = sighting.subject;
  const std::vector<Worker*> asked = options_.needs_disagreement ? workers_ : std::vector{workers_[subject]};
  Verdict latest = original.verdict;
  std::size_t calls = original.form.calls.size();
  const Retry retry = [&](Failure& candidate) {
    Trial again = try_case(candidate.test, {candidate.query}, asked, hunting_options(options_.seed));
    const std::size_t own = options_.needs_disagreement ? subject : 0;
    candidate.verdict = again.verdicts[own];
    candidate.answer = again.testimonies[own].answer;
    // The ops around a faulty one change the wording of its error.
    const bool is_part = candidate.form.calls.size() < calls && candidate.verdict.grade == latest.grade;
    if (!counts(again, own) || (!is_part && symptom_of(candidate.verdict) != symptom_of(latest))) return false;
    latest = candidate.verdict;
    calls = candidate.form.calls.size();
    return true;
  };
  auto [failure, trigger] = shrink(std::move(original), retry, options_.seed, patience);

  const std::string symptom = symptom_of(failure.verdict);
  const Check check = failure.query.check;
  const Dtype dtype = main_dtype(failure.test);
  const std::string cause =
      fmt::format("{} {} {} {} {}", subject, failure.form.topic(), derivative_order(check), symptom, trigger);
  const auto [entry, is_new] =
      by_cause_.try_emplace(fmt::format("{} {} {}", cause, name_of(check), name_of(dtype)), suspicions_.size());
  if (trigger == plain_trigger)
    by_look_[look_of(subject, failure.form, failure.test, failure.query, failure.verdict)] = entry->second;
  if (is_new) {
    const int group = groups_.try_emplace(cause, groups_.size() + 1).first->second;
    Finding finding{.op = failure.form.topic(),
                    .dtype = dtype,
                    .trigger = trigger,
                    .group = group,
                    .first_case = sighting.first_case};
    suspicions_.push_back({subject, std::move(finding), std::move(failure)});
  }
  return entry->second;
}

}  // namespace assay
