#include "explain/smallest.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/json.h"
#include "base/progress.h"
#include "bench/comparison.h"
#include "explain/gradients.h"
#include "program/case_file.h"
#include "program/input_domains.h"
#include "program/program_json.h"

namespace assay {
namespace {

constexpr std::size_t most_single_ops = 2;
constexpr Index most_written_elements = 4096;

struct Candidate {
  std::string description;
  Case test;
};

// A part counts if the slower side's excess over the faster one's time is over half of what it is in the whole.
bool keeps_gap(double ratio, double whole) {
  return whole > 1 ? ratio - 1 > (whole - 1) / 2 : 1 / ratio - 1 > (1 / whole - 1) / 2;
}

std::vector<Candidate> candidates_of(const ExperimentPlan& plan, const Explanation& explanation, std::uint64_t seed) {
  const Attribution attribution = attribute(explanation);
  const std::string& cause = attribution.causes[0].cause;
  // Allocation and threading belong to no kind of op, so any op with a large gap may show them.
  const std::string place = cause == "allocation" || cause == "threading" ? "dispatch" : cause;
  const auto part = [&](Index i) { return part_in(explanation.ops[i], place, attribution.gap_seconds); };
  Indices order = counting(std::ssize(explanation.ops));
  std::ranges::stable_sort(order, std::greater(), part);
  std::vector<Candidate> candidates;
  const auto unit = std::ranges::find(plan.experiments, experiment::unit_whole, &PlannedExperiment::name);
  const bool has_unit = unit != plan.experiments.end() && unit->problem.empty();
  if (has_unit && (cause == cause::graph || cause == cause::recording) &&
      content_hash(unit->replay.test) != explanation.content)
    candidates.push_back({"the workload on tensors of one element", unit->replay.test});
  for (const Index i : order) {
    if (part(i) <= 0 || candidates.size() == most_single_ops) break;
    const OpCost& cost = explanation.ops[i];
    const Piece& piece = plan.ops[i].piece;
    Candidate candidate{cost.op, case_of(piece)};
    Both<double> seconds = cost.seconds;
    if (cause == cause::backward_kernels) {
      candidate = {"the gradient of " + cost.op, case_of(gradient_of(piece).value())};
      seconds = *cost.gradient_seconds;
    } else if (cause == "gemm" && cost.product_seconds) {
      const Piece product = products_in({piece}, seed)[0];
      candidate = {describe(product.body, product.op()), case_of(product)};
      seconds = *cost.product_seconds;
    }
    if (keeps_gap(seconds[0] / seconds[1], explanation.ratio().estimate)) candidates.push_back(std::move(candidate));
  }
  for (const Piece& run : plan.runs) {
    const bool is_chain = run.op().op->kind == OpKind::elementwise;
    if (is_chain != (cause == "fusion" || cause == "elementwise")) continue;
    candidates.push_back(
        {fmt::format("{} ops that end in {}", run.op_count(), describe(run.body, run.op())), case_of(run)});
  }
  return candidates;
}

// A large input is drawn instead, unless an op asks for a structure or a range.
Json compact_json(Case test) {
  const std::vector<Tensor> inputs = std::exchange(test.inputs, {});
  Json json = case_json(test);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Domain domain = input_domain(test.program, i);
    const bool is_free = domain.structure <= Domain::invertible && domain.low <= 0 && domain.high >= 1;
    Json& input = json["inputs"][test.input_names[i]];
    if (is_free && is_floating(inputs[i].dtype()) && inputs[i].size() > most_written_elements) {
      input["random"] = {{"distribution", "uniform"}, {"low", std::max(domain.low, -1.0)}, {"high", 1}};
    } else {
      input = tensor_json(inputs[i]);
    }
  }
  return json;
}

}  // namespace

std::optional<Reduction> smallest_program(const ExperimentPlan& plan, const Explanation& explanation,
                                          const Both<Subject>& subjects, BenchOptions options) {
  options.effort = quick_effort;
  for (Candidate& candidate : candidates_of(plan, explanation, options.seed)) {
    tell("assay: trying {} alone\n", candidate.description);
    candidate.test.name = "part of " + explanation.workload;
    const Json json = compact_json(std::move(candidate.test));
    const Benchmark benchmark = measure({{read_case(json, options.seed)}}, {subjects.begin(), subjects.end()}, options);
    const Comparison comparison = compare(benchmark.measurements[0], 0, 1);
    if (is_gap(comparison.verdict) && keeps_gap(comparison.ratio->estimate, explanation.ratio().estimate))
      return Reduction{SmallestProgram{candidate.description, "", *comparison.ratio}, json_text(json) + "\n"};
  }
  return std::nullopt;
}

}  // namespace assay
