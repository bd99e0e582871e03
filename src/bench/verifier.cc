#include "bench/verifier.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "base/hash.h"
#include "base/lists.h"
#include "bench/reuse.h"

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

// A cap keeps the range and the order of integers, which may be indices or offsets.
void cap_halfway(Tensor& integers) {
  const std::vector<double> own = mapped(counting(integers.size()), [&](Index i) { return integers.at(i).real(); });
  const double cap = own.empty() ? 0 : std::floor(std::midpoint(std::ranges::min(own), std::ranges::max(own)));
  for (Index i = 0; i < integers.size(); ++i) {
    if (own[i] > cap) integers.set(i, cap);
  }
}

// Reversing and scaling keep an input's bounds around zero, its symmetry and its definiteness. Integers change only
// where nothing else can.
Case with_other_values(Case test) {
  constexpr double scale = 0.75;
  if (std::ranges::none_of(test.inputs, is_floating, &Tensor::dtype)) std::ranges::for_each(test.inputs, cap_halfway);
  for (Tensor& input : test.inputs) {
    const Tensor own = input;
    for (Index i = 0; is_floating(own.dtype()) && i < own.size(); ++i) input.set(i, scale * own.at(own.size() - 1 - i));
  }
  return test;
}

}  // namespace

void scale_floats(Tensor& input, double factor) {
  for (Index i = 0; is_floating(input.dtype()) && i < input.size(); ++i) input.set(i, factor * input.at(i));
}

void Verifier::examine_kernels(std::vector<Entrant>& entrants) {
  std::vector<Response> responses;
  std::vector<Series*> owners;
  for (const Entrant& entrant : entrants) {
    Worker& worker = entrant.worker->value();
    if (!worker.subject().is_kernel()) continue;
    const Answer other = std::move(worker.run(with_other_values(workload_->test), {Query{}}).front());
    Answer answer = std::move(worker.run(workload_->test, {Query{}}).front());
    entrant.series->status = answer.status;
    entrant.series->reason = answer.reason;
    if (answer.status != Answer::ok) continue;
    examine_reuse(worker, {hash_of(other.tensors), hash_of(answer.tensors)}, *entrant.series);
    owners.push_back(entrant.series);
    responses.push_back({&worker, Query{}, std::move(answer)});
  }
  grade(workload_->test, responses, owners);
}

void Verifier::examine_reuse(Worker& worker, std::set<std::string> earlier_outputs, Series& series) const {
  bool has_graded = false;
  worker.load(0, workload_->test);
  series.obstacle = reuse_of_results([&](double factor, int calls) -> std::optional<double> {
    Case test = workload_->test;
    for (Tensor& input : test.inputs) scale_floats(input, factor);
    Timing timing = worker.time_on(0, test.inputs, calls);
    if (timing.status != Answer::ok) return std::nullopt;
    // New inputs may lie where earlier ones did, and a cache that goes by the address then gives their result at once.
    if (!earlier_outputs.insert(hash_of(timing.outputs)).second && !std::exchange(has_graded, true))
      grade(test, {{&worker, Query{}, {.tensors = std::move(timing.outputs)}}}, {&series});
    return timing.seconds;
  });
  worker.unload(0);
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
  grade(workload_->test, responses, owners);
}

void Verifier::grade(const Case& test, const std::vector<Response>& responses,
                     const std::vector<Series*>& owners) const {
  if (responses.empty()) return;
  const std::vector<Verdict> verdicts = grade_all(test, responses, options_);
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    std::optional<Verdict>& worst = owners[i]->verification;
    if (!worst || badness(verdicts[i].grade) > badness(worst->grade)) worst = verdicts[i];
  }
}

}  // namespace assay
