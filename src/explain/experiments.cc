#include "explain/experiments.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/progress.h"
#include "bench/rounds.h"
#include "bench/validity.h"
#include "explain/gradients.h"
#include "host/allocator.h"

namespace assay {
namespace {

constexpr double seconds_for_an_op = 0.03;

Heat heat_of(const Case& test, WorkerPair& workers, Both<Series>& series) {
  return {&test, {{workers.data(), series.data()}, {&workers[1], &series[1]}}};
}

std::optional<Both<double>> time_alone(const Case& test, WorkerPair& workers, BenchOptions options, Random& random) {
  Both<Series> series;
  std::vector<Heat> heats{heat_of(test, workers, series)};
  options.effort.budget_seconds = seconds_for_an_op;
  const Both<Subject> subjects{workers[0]->subject(), workers[1]->subject()};
  run_rounds(heats, options, random);
  for (const std::size_t side : {0, 1}) {
    if (!workers[side] || workers[side]->pid() == 0)
      workers[side].emplace(subjects[side], placement_for(Setting::as_asked, options));
  }
  if (series[0].restarts.empty() || series[1].restarts.empty()) return std::nullopt;
  return Both<double>{median(series[0].restarts[0].seconds), median(series[1].restarts[0].seconds)};
}

Experiment result_of(const PlannedExperiment& planned, const Both<Series>& series) {
  Experiment result{planned.name, planned.problem};
  for (std::size_t side = 0; side < 2 && planned.problem.empty(); ++side) {
    std::vector<double> page_faults;
    for (const Samples& samples : series[side].restarts) {
      for (double& seconds : result.seconds[side].emplace_back(samples.seconds)) seconds *= planned.replay.weight;
      page_faults.push_back(samples.page_faults * planned.replay.weight);
    }
    result.page_faults[side] = median(page_faults);
  }
  return result;
}

void add_part(Experiment& sum, const Experiment& part) {
  if (!part.problem.empty()) sum = part;
  for (std::size_t side = 0; side < 2 && sum.problem.empty(); ++side) {
    sum.page_faults[side] += part.page_faults[side];
    for (std::size_t restart = 0; restart < sum.seconds[side].size(); ++restart) {
      std::vector<double>& rounds = sum.seconds[side][restart];
      std::ranges::transform(rounds, part.seconds[side][restart], rounds.begin(), std::plus());
    }
  }
}

}  // namespace

WorkerOptions placement_for(Setting setting, const BenchOptions& options) {
  WorkerOptions placement = pinned(setting == Setting::as_asked ? options.threads : 1, options.timeout);
  if (setting == Setting::steady_allocator) placement.environment = steady_allocator_variables();
  return placement;
}

std::string problem_with(const Case& test, WorkerPair& workers) {
  for (std::optional<Worker>& worker : workers) {
    const Timing loaded = worker->load(0, test);
    worker->unload(0);
    if (loaded.status != Answer::ok) return fmt::format("{}: {}", worker->subject().label, loaded.reason);
  }
  return {};
}

std::vector<Experiment> run_experiments(const std::vector<PlannedExperiment>& plan, const Both<Subject>& subjects,
                                        const BenchOptions& options) {
  std::vector<Both<Series>> series(plan.size());
  for (int restart = 0; restart < options.effort.restarts; ++restart) {
    tell("assay: experiments, restart {} of {}\n", restart + 1, options.effort.restarts);
    Random random(options.seed, fmt::format("explain restart {}", restart));
    std::map<std::pair<Setting, bool>, WorkerPair> workers;
    std::vector<Heat> heats;
    for (const Index i : random.permutation(std::ssize(plan))) {
      if (!plan[i].problem.empty()) continue;
      // The whole workload is always alone in its process, where no other program fills the library's caches.
      WorkerPair& pair = workers[{plan[i].setting, plan[i].name == experiment::steady_allocator}];
      for (const Index side : random.permutation(2)) {
        if (!pair[side]) pair[side].emplace(subjects[side], placement_for(plan[i].setting, options));
      }
      heats.push_back(heat_of(plan[i].replay.test, pair, series[i]));
    }
    BenchOptions shared = options;
    shared.effort.budget_seconds /= 2 * static_cast<double>(heats.size());
    run_rounds(heats, shared, random);
    for (std::size_t i = 0; i < plan.size(); ++i) {
      for (const std::size_t side : {0, 1}) {
        if (const auto flaw = flaw_of(series[i][side], placement_for(plan[i].setting, options).threads))
          throw RunError("{} in the experiment '{}': {}", subjects[side].label, plan[i].name, flaw->reason);
      }
    }
  }
  std::vector<Experiment> experiments;
  for (std::size_t i = 0; i < plan.size(); ++i) {
    Experiment part = result_of(plan[i], series[i]);
    if (i > 0 && plan[i].name == plan[i - 1].name) {
      add_part(experiments.back(), part);
    } else {
      experiments.push_back(std::move(part));
    }
  }
  return experiments;
}

std::vector<OpCost> time_ops(std::vector<CostlyOp>& ops, WorkerPair& workers, const BenchOptions& options) {
  Random random(options.seed, "explain ops");
  const auto time = [&](const Case& test) { return time_alone(test, workers, options, random); };
  std::vector<OpCost> costs;
  std::vector<CostlyOp> timed;
  for (CostlyOp& each : ops) {
    const Piece& piece = each.piece;
    const std::optional<Both<double>> seconds = time(case_of(piece));
    if (!seconds) continue;
    OpCost& cost =
        costs.emplace_back(OpCost{describe(piece.body, piece.op()), piece.op().op->kind, piece.count, *seconds});
    if (piece.op().op->plan != nullptr) {
      const Pieces products = products_in({piece}, options.seed);
      cost.product_seconds = products.empty() ? Both<double>{} : time(case_of(products[0]));
    }
    if (const std::optional<Piece> gradient = each.is_differentiated ? gradient_of(piece) : std::nullopt)
      cost.gradient_seconds = time(case_of(*gradient));
    timed.push_back(std::move(each));
  }
  ops = std::move(timed);
  return costs;
}

}  // namespace assay
