#include "bench/verifier.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/hash.h"

namespace assay {
namespace {

std::string hash_of(const std::vector<Tensor>& outputs) {
  std::string parts;
  for (const Tensor& output : outputs) {
    parts += describe(output.type());
    parts += content_hash({reinterpret_cast<const char*>(output.bytes().data()), output.bytes().size()});
  }
  return content_hash(parts);
}

bool is_zero(const Tensor& tensor) {
  for (Index i = 0; i < tensor.size(); ++i) {
    if (tensor.at(i) != 0.0) return false;
  }
  return true;
}

double miss(const Observation& observation) {
  const double distance = std::abs(observation.got - observation.expected.value);
  return std::isnan(distance) ? std::numeric_limits<double>::infinity() : distance;
}

void observe(const Workload& workload, const std::vector<Tensor>& outputs, std::vector<Observation>& worst) {
  const std::vector<std::string>& names = workload.test.output_names;
  for (std::size_t i = 0; i < workload.expectations.size(); ++i) {
    const Expectation& expected = workload.expectations[i];
    const Tensor& output = outputs.at(std::ranges::find(names, expected.output) - names.begin());
    const Observation now{expected, output.size() == 1 ? output.at(0) : std::nan("")};
    if (i == worst.size()) worst.push_back(now);
    if (miss(now) > miss(worst[i])) worst[i] = now;
  }
}

// For a timing, a grade that proves nothing about the outputs is worse than `imprecise`.
int badness(Grade grade) {
  if (fails(grade)) return 3;
  if (grade == Grade::ok) return 0;
  return grade == Grade::imprecise ? 1 : 2;
}

// Reversing and scaling keep an input's bounds around zero, its symmetry and its definiteness.
Case with_other_values(Case test) {
  constexpr double scale = 0.75;
  for (Tensor& input : test.inputs) {
    const Tensor own = input;
    for (Index i = 0; is_floating(own.dtype()) && i < own.size(); ++i) input.set(i, scale * own.at(own.size() - 1 - i));
  }
  return test;
}

}  // namespace

void Verifier::examine_kernels(std::vector<Entrant>& entrants) {
  std::vector<Response> responses;
  std::vector<Series*> owners;
  for (const Entrant& entrant : entrants) {
    Worker& worker = entrant.worker->value();
    if (!worker.subject().is_kernel()) continue;
    worker.run(with_other_values(workload_->test), {Query{}});
    Answer answer = std::move(worker.run(workload_->test, {Query{}}).front());
    entrant.series->status = answer.status;
    entrant.series->reason = answer.reason;
    if (answer.status != Answer::ok) continue;
    owners.push_back(entrant.series);
    responses.push_back({&worker, Query{}, std::move(answer)});
  }
  grade(responses, owners);
}

void Verifier::verify(std::vector<Entrant>& entrants) {
  std::vector<Response> responses;
  std::vector<Series*> owners;
  for (Entrant& entrant : entrants) {
    if (entrant.outputs.empty()) continue;
    Series& series = *entrant.series;
    series.all_zero |= std::ranges::all_of(entrant.outputs, is_zero);
    observe(*workload_, entrant.outputs, series.observations);
    Answer answer{.tensors = std::move(entrant.outputs)};
    if (!graded_.emplace(&series, hash_of(answer.tensors)).second) continue;
    owners.push_back(&series);
    responses.push_back({&entrant.worker->value(), Query{}, std::move(answer)});
  }
  grade(responses, owners);
}

void Verifier::grade(const std::vector<Response>& responses, const std::vector<Series*>& owners) const {
  if (responses.empty()) return;
  const std::vector<Verdict> verdicts = grade_all(workload_->test, responses, options_);
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    std::optional<Verdict>& worst = owners[i]->verification;
    if (!worst || badness(verdicts[i].grade) > badness(worst->grade)) worst = verdicts[i];
  }
}

}  // namespace assay
