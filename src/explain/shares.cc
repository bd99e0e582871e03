#include "explain/shares.h"

#include <algorithm>
#include <cmath>
#include <valarray>

#include "subject/subject.h"

namespace assay {
namespace {

// One value for each restart.
using ByRestart = std::valarray<double>;

ByRestart gap_in(const Explanation& explanation, const Experiment& each) {
  const auto& [subject, baseline] = each.seconds;
  // A compiled program records nothing when it runs, and its compiler drops the part that these two differ in.
  const bool is_of_recording = each.name == experiment::recorded || each.name == experiment::unrecorded;
  const auto weight = [&](std::size_t side) {
    return is_of_recording && explanation.modes.at(side) == name_of(Mode::compiled) ? 0.0 : 1.0;
  };
  ByRestart gaps(subject.size());
  for (std::size_t restart = 0; restart < subject.size(); ++restart) {
    std::vector<double> differences(subject[restart].size());
    std::ranges::transform(subject[restart], baseline[restart], differences.begin(),
                           [&](double own, double other) { return weight(0) * own - weight(1) * other; });
    gaps[restart] = median(differences);
  }
  return gaps;
}

// The ratio of the means. Its interval is that of the residuals, in which a restart's overall speed cancels.
Interval share_of(const ByRestart& part, const ByRestart& gap) {
  const double share = part.sum() / gap.sum();
  const ByRestart values = share + (part - share * gap) / (gap.sum() / static_cast<double>(gap.size()));
  return mean_interval({std::begin(values), std::end(values)});
}

// A cause is the gap in some experiments less the gap in others.
struct Rule {
  std::string cause;
  std::vector<std::string> plus;
  std::vector<std::string> minus;
};

std::vector<Rule> rules_for(const Explanation& explanation) {
  using namespace experiment;  // NOLINT(google-build-using-namespace): the rules are all about these names.
  const auto twin = [](const char* name) { return std::string(name) + tiny_suffix; };
  const auto has = [&](const char* name) { return explanation.find(name) != nullptr; };
  const char* serial = has(one_thread) ? one_thread : whole;
  const char* joined = has(chains) ? chains : elementwise;
  std::vector<Rule> rules{
      {"threading", {whole}, {serial}},
      {"allocation", {serial}, {steady_allocator}},
      {"dispatch", {tiny}, {}},
      {"gemm", {products}, {twin(products)}},
      {"layout", {contractions, twin(products), on_views}, {twin(contractions), products, on_copies}},
      {"factorisation", {factorisations}, {twin(factorisations)}},
      {"elementwise", {elementwise}, {twin(elementwise)}},
      {"fusion", {joined, twin(elementwise)}, {twin(joined), elementwise}}};
  // Older explanations have no experiments on the parts of autodiff.
  if (has(primal) && !has(unit_whole)) {
    rules.push_back({"autodiff", {steady_allocator}, {primal}});
    return rules;
  }
  const auto ran = [&](const char* name) { return has(name) && explanation.find(name)->problem.empty(); };
  rules.push_back({cause::recording, {recorded}, {unrecorded}});
  rules.push_back(ran(recorded) && ran(unrecorded)
                      ? Rule{cause::graph, {unit_whole, unrecorded}, {unit_primal, recorded}}
                      : Rule{cause::graph, {unit_whole}, {unit_primal}});
  rules.push_back({cause::backward_kernels, {gradients, twin(without_kernels)}, {twin(gradients), without_kernels}});
  return rules;
}

}  // namespace

Interval Attribution::unexplained() const {
  const auto [least, most] = std::minmax({std::abs(remainder.low), std::abs(remainder.high)});
  return {std::abs(remainder.estimate), remainder.low * remainder.high < 0 ? 0 : least, most};
}

Attribution attribute(const Explanation& explanation) {
  if (explanation.overrun) return {};
  const ByRestart gap = gap_in(explanation, *explanation.find(experiment::whole));
  Attribution found{.gap_seconds = gap.sum() / static_cast<double>(gap.size())};
  if (!is_gap(speed_of(explanation.ratio()))) return found;
  ByRestart remainder = gap;
  for (const Rule& rule : rules_for(explanation)) {
    Share& share = found.causes.emplace_back(Share{.cause = rule.cause});
    ByRestart part(0.0, gap.size());
    for (const auto& [sign, names] : {std::pair{1.0, rule.plus}, std::pair{-1.0, rule.minus}}) {
      for (const std::string& name : names) {
        const Experiment* each = explanation.find(name);
        if (each == nullptr) continue;
        if (each->problem.empty()) {
          part += sign * gap_in(explanation, *each);
        } else {
          share.problem = each->problem;
        }
      }
    }
    if (!share.problem.empty()) continue;
    share.share = share_of(part, gap);
    remainder -= part;
  }
  found.remainder = share_of(remainder, gap);
  std::ranges::stable_sort(found.causes, std::greater(), [](const Share& each) { return each.share.estimate; });
  return found;
}

double part_in(const OpCost& op, const std::string& cause, double gap_seconds) {
  const auto gap = [&](const Both<double>& seconds) {
    return op.count * (seconds[0] - seconds[1]) * std::copysign(1, gap_seconds);
  };
  const double own = gap(op.seconds);
  const double product = op.product_seconds ? gap(*op.product_seconds) : own;
  if (cause == "autodiff" || cause == cause::backward_kernels)
    return op.gradient_seconds ? gap(*op.gradient_seconds) - own : 0;
  if (cause == "gemm") return op.kind == OpKind::contraction ? product : 0;
  if (cause == "layout") return op.kind == OpKind::movement ? own : own - product;
  if (cause == "factorisation") return op.kind == OpKind::factorisation ? own : 0;
  if (cause == "elementwise") return op.kind == OpKind::elementwise ? own : 0;
  // An op's own times say nothing of fusion, threads or the allocator.
  return cause == "dispatch" ? own : 0;
}

}  // namespace assay
