#include "explain/plan.h"

#include <algorithm>

#include "base/error.h"
#include "base/lists.h"
#include "explain/capture.h"
#include "explain/explanation.h"
#include "explain/gradients.h"
#include "explain/rewrite.h"
#include "explain/tiny.h"
#include "explain/unit.h"

namespace assay {
namespace {

constexpr std::size_t ops_in_table = 16;

// Only to choose what is worth timing. A call costs about as much as a few thousand multiply-adds, an element in
// memory as ten, and a factorisation runs far below the rate of a product.
double likely_cost(const Piece& piece) {
  double cost = 0;
  for (const Node& node : piece.body.nodes) {
    if (node.kind != Node::table_op) continue;
    const Signature signature = piece.body.signature_of(node);
    cost += 2e4 + cost_of(*node.op, signature) * (node.op->kind == OpKind::contraction ? 1 : 10);
    for (const TensorType& type : signature.operands) cost += 10 * static_cast<double>(element_count(type.shape));
  }
  return cost * piece.count;
}

bool has_one_op(const Piece& piece) { return piece.op_count() == 1; }

std::vector<CostlyOp> costliest_ops(const Case& test, const Program& primal, Worker& worker) {
  const Program program = pairwise(primal);
  Pieces pieces =
      single_ops(program, {OpKind::contraction, OpKind::movement, OpKind::factorisation, OpKind::elementwise});
  std::ranges::stable_sort(pieces, std::greater(), likely_cost);
  pieces.resize(std::min(pieces.size(), ops_in_table));
  capture_operands(program, test.inputs, {&pieces}, worker);
  const std::vector<bool> is_differentiated = differentiated_functions(test.program);
  std::vector<CostlyOp> ops;
  for (Piece& piece : pieces) {
    const bool has_gradient =
        std::ranges::any_of(piece.sites, [&](const Piece::Site& site) { return is_differentiated[site.function]; });
    ops.push_back({std::move(piece), has_gradient});
  }
  return ops;
}

// A tiny piece would be subtracted from its own twin, which adds nothing but noise.
Pieces without_tiny(Pieces pieces) {
  std::erase_if(pieces, is_tiny);
  return pieces;
}

// An experiment that cannot be written has a problem, like one that cannot be run.
void add_planned(ExperimentPlan& plan, const std::string& name, const std::function<std::vector<Replay>()>& write) {
  try {
    for (Replay& replay : write()) plan.experiments.push_back({.name = name, .replay = std::move(replay)});
  } catch (const InputError& error) {
    plan.experiments.push_back({.name = name, .problem = fit_for_record(error.what())});
  }
}

void plan_backward_kernels(const Case& test, const Program& primal, Worker& worker, ExperimentPlan& plan) {
  Pieces ops = without_tiny(differentiated_ops(test.program, primal));
  capture_operands(primal, test.inputs, {&ops}, worker);
  Pieces gradients;
  Pieces others;
  for (Piece& op : ops) {
    std::optional<Piece> gradient = gradient_of(op);
    if (!gradient) continue;
    gradients.push_back(std::move(*gradient));
    others.push_back(bare_gradient_of(op));
    others.emplace_back(std::move(op)).wrt.clear();
  }
  for (const auto& [name, pieces] :
       {std::pair{experiment::gradients, &gradients}, std::pair{experiment::without_kernels, &others}}) {
    add_planned(plan, name, [&] { return replays_of(*pieces); });
    add_planned(plan, std::string(name) + experiment::tiny_suffix, [&] {
      return replays_of(mapped(*pieces, [](const Piece& each) { return on_single_elements(each); }));
    });
  }
}

void plan_autodiff(const Case& test, const Case& forward, const Program& primal, Worker& worker, ExperimentPlan& plan) {
  for (const bool records : {true, false}) {
    add_planned(plan, records ? experiment::recorded : experiment::unrecorded, [&] {
      Case idle = test;
      idle.program = with_idle_backward_passes(test.program, records);
      return std::vector<Replay>{{std::move(idle)}};
    });
  }
  add_planned(plan, experiment::unit_whole, [&] { return std::vector<Replay>{{on_single_elements(test)}}; });
  add_planned(plan, experiment::unit_primal, [&] { return std::vector<Replay>{{on_single_elements(forward)}}; });
  plan_backward_kernels(test, primal, worker, plan);
}

}  // namespace

ExperimentPlan plan_experiments(const Case& test, int threads, std::uint64_t seed, Worker& worker) {
  ExperimentPlan plan;
  const auto add = [&](const std::string& name, Replay replay, Setting setting = Setting::steady_allocator) {
    plan.experiments.push_back({name, setting, std::move(replay)});
  };
  const auto add_replays = [&](const std::string& name, const Pieces& pieces) {
    for (Replay& replay : replays_of(pieces)) add(name, std::move(replay));
  };
  add(experiment::whole, {test}, Setting::as_asked);
  if (threads > 1) add(experiment::one_thread, {test}, Setting::one_thread);
  add(experiment::steady_allocator, {test});

  const Program primal = primal_of(test.program);
  const Program program = with_calls_inlined(primal, test.program);
  if (std::ranges::count(differentiated_functions(test.program), true) > 0) {
    Case forward = test;
    forward.program = program;
    add(experiment::primal, {forward});
    plan_autodiff(test, forward, primal, worker, plan);
  }
  add_replays(experiment::tiny, tiny_twins(function_bodies(program), seed));

  Pieces contractions = without_tiny(connected_ops(program, {OpKind::contraction, OpKind::movement}));
  Pieces factorisations = without_tiny(single_ops(program, {OpKind::factorisation}));
  Pieces elementwise = without_tiny(single_ops(program, {OpKind::elementwise}));
  Pieces chains = without_tiny(connected_ops(program, {OpKind::elementwise}));
  if (std::ranges::all_of(chains, has_one_op)) chains.clear();
  Pieces on_views = ops_after_movements(program, true);
  Pieces on_copies = ops_after_movements(program, false);
  capture_operands(program, test.inputs, {&contractions, &factorisations, &elementwise, &chains, &on_views, &on_copies},
                   worker);

  const auto add_with_twin = [&](const char* name, const Pieces& pieces) {
    add_replays(name, pieces);
    add_replays(std::string(name) + experiment::tiny_suffix, tiny_twins(pieces, seed));
  };
  add_with_twin(experiment::products, without_tiny(products_in(single_ops(program, {OpKind::contraction}), seed)));
  add_with_twin(experiment::contractions, contractions);
  add_replays(experiment::on_views, on_views);
  add_replays(experiment::on_copies, on_copies);
  add_with_twin(experiment::factorisations, factorisations);
  add_with_twin(experiment::elementwise, elementwise);
  add_with_twin(experiment::chains, chains);

  plan.ops = costliest_ops(test, primal, worker);
  for (Pieces* pieces : {&contractions, &chains}) {
    std::erase_if(*pieces, has_one_op);
    if (!pieces->empty()) plan.runs.push_back(std::move(*std::ranges::max_element(*pieces, {}, likely_cost)));
  }
  return plan;
}

}  // namespace assay
