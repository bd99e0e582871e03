#include "reference/fast_answer.h"

#include <fmt/format.h>

#include "base/parallel.h"
#include "ops/einsum_plan.h"
#include "program/input_domains.h"
#include "reference/evaluate.h"
#include "reference/stencil.h"
#include "reference/taped_derivatives.h"

namespace assay {
namespace {

// Later replays repeat the first ones with errors of the other sign and three times the size. Whatever jump or kink a
// library's rounding can cross, one of such a pair nearly always crosses too.
constexpr int plain_replays = 16;
constexpr double mirror_gain = -3;
constexpr double step_variation = 1e-4;
// The most replays of all kinds that a check without a gauge takes.
constexpr std::size_t most_replays = 34;

void add_multiple(Array<double>& total, const Array<double>& terms, double factor) {
  const std::span<double> parts = parts_of(total);
  const std::span<const double> more = parts_of(terms);
  for_each_block(std::ssize(parts), usual_block, [&](Index begin, Index end) {
    // Adding a zero could turn -0 into +0, which is the other side of a branch cut.
    for (Index i = begin; i < end; ++i) parts[i] = more[i] == 0 ? parts[i] : parts[i] + factor * more[i];
  });
}

Probes disturbed_probes(const std::vector<std::optional<Tensor>>& probes, Perturbation& perturbation) {
  return mapped(probes, [&](const std::optional<Tensor>& probe) {
    return probe ? std::optional(disturbed<double>(*probe, perturbation)) : std::nullopt;
  });
}

void keep_hermitian_part(Array<double>& array) {
  std::visit(
      [](auto& dense) {
        for (Index i = 0; i < dense.size(); ++i) {
          const Index mirror = mirrored(i, dense.shape.back());
          if (mirror > i) continue;
          dense[i] = (dense[i] + conj(dense[mirror])) / 2;
          dense[mirror] = conj(dense[i]);
        }
      },
      array);
}

// It balances truncation against rounding, for functions that bend on the scale of the inputs or of 1.
double difference_step(const Case& test, int order) {
  double scale = 1;
  for (const Slot& slot : slots_of(test, Check::vjp)) {
    if (const double largest = largest_magnitude(test.inputs[slot.position]); largest > 0)
      scale = std::min(scale, largest);
  }
  const auto longest = static_cast<double>(largest_probe(test.direction));
  return std::ldexp(1.0, (order == 1 ? -18 : -13) + std::ilogb(scale) - (longest > 0 ? std::ilogb(longest) : 0));
}

// Whether the function, or one that it calls, has a `value_and_grad`.
bool takes_gradient(const Program& program, const Function& function) {
  return std::ranges::any_of(function.nodes, [&](const Node& node) {
    return node.kind == Node::value_and_grad ||
           (node.calls_function() && takes_gradient(program, program.functions[node.function()]));
  });
}

double held_bytes(const TensorType& type) {
  return static_cast<double>(element_count(type.shape)) * (is_complex(type.dtype) ? 16 : 8);
}

}  // namespace

bool has_fast_answer(const Program& program, Check check) {
  if (derivative_order(check) > 1 && uses_op(program, &Op::stops_gradient)) return false;
  if (check != Check::value) return !takes_gradient(program, program.entry());
  return std::ranges::all_of(program.functions, [&](const Function& function) {
    return std::ranges::none_of(function.nodes, [&](const Node& node) {
      return node.kind == Node::value_and_grad && takes_gradient(program, program.functions[node.function()]);
    });
  });
}

double fast_memory(const Program& program, Check check) {
  double largest = 0;
  // For each function, the bytes of all the values that a backward pass through it keeps.
  std::vector<double> kept;
  double most_kept = 0;
  for (const Function& function : program.functions) {
    double bytes = 0;
    for (const Node& node : function.nodes) {
      for (const TensorType& type : function.types_of(node.out)) bytes += held_bytes(type);
      if (node.calls_function())
        bytes += kept[node.function()] * (node.kind == Node::loop ? node.attrs["count"].number() : 1);
      if (node.kind == Node::value_and_grad) most_kept = std::max(most_kept, kept[node.function()]);
      if (node.kind == Node::table_op && node.op->plan != nullptr) {
        for (const Shape& shape : node.op->plan(function.signature_of(node)).shapes)
          largest = std::max(largest, held_bytes({function.values[node.out[0]].dtype, shape}));
      }
    }
    for (const TensorType& type : function.values) largest = std::max(largest, held_bytes(type));
    kept.push_back(bytes);
  }
  double ends = 0;
  for (const auto& types : {program.entry().parameter_types(), program.entry().output_types()}) {
    for (const TensorType& type : types) ends += held_bytes(type);
  }
  // The tensors, their probes, the truth, its moves and one replay are all held at once.
  constexpr double copies_of_ends = 4;
  return copies_of_ends * ends + 2 * largest + (is_gradient(check) ? kept.back() : most_kept);
}

FastAnswer::FastAnswer(Problem& problem, Check check)
    : problem_(&problem),
      check_(check),
      slots_(slots_of(problem.test(), check)),
      starts_(starts_of(slots_)),
      progress_(fmt::format("possible replays for the {} of {}", name_of(check), problem.test().name), most_replays) {
  const int differences = derivative_order(check) - 1;
  if (differences > 0) step_ = difference_step(problem.test(), differences);
  Perturbation none;
  none.watch_ties(has_met_tie_);
  truth_ = estimate(none, step_);
  if (differences <= 0) return;
  // The error of the longer step is four times as large, so this is an ample bound.
  const Arrays<double> coarse = estimate(none, 2 * step_);
  for (Index element = 0; element < starts_.back(); ++element)
    uncertainties_.push_back(4 *
                             static_cast<double>(std::abs(element_in(coarse, element) - element_in(truth_, element))));
}

ExtendedComplex FastAnswer::element_in(const Arrays<double>& arrays, Index element) const {
  const std::size_t slot = slot_holding(starts_, element);
  return extended_at(arrays[slot], element - starts_[slot]);
}

Certainty FastAnswer::certainty(Index element) const {
  if (check_ == Check::value) return Certainty::settled;
  const ExtendedComplex right = element_in(truth_, element);
  if (!is_finite(right)) return Certainty::no_derivative;
  return uncertainties_.empty() || 16 * uncertainties_[element] <= std::abs(right) ? Certainty::settled
                                                                                   : Certainty::unsettled;
}

Arrays<double> FastAnswer::vjp(Arrays<double> inputs, Perturbation& perturbation) const {
  const Case& test = problem_->test();
  const std::vector<bool> varies = mapped(test.direction, &std::optional<Tensor>::has_value);
  Probes cotangent = disturbed_probes(test.cotangent, perturbation);
  if (perturbation.kind() != Perturbation::textbook || !problem_->has_fusable_reduction())
    return taped_vjp(problem_->plan(), std::move(inputs), varies, std::move(cotangent), perturbation);
  // As in the wide tier, each output's share of the error gets a further random sign.
  Probes signed_cotangent = cotangent;
  for (std::size_t k = 0; k < cotangent.size(); ++k) {
    std::optional<Array<double>>& both = cotangent[k];
    std::optional<Array<double>>& flipped = signed_cotangent[k];
    if (!both || !flipped) continue;
    for (double& part : parts_of(*flipped)) part *= perturbation.random().sign();
    add_multiple(*both, *flipped, 1);
  }
  Perturbation none;
  const Arrays<double> exact = taped_vjp(problem_->plan(), inputs, varies, std::move(signed_cotangent), none);
  Arrays<double> gradients = taped_vjp(problem_->plan(), std::move(inputs), varies, std::move(cotangent), perturbation);
  for (std::size_t k = 0; k < gradients.size(); ++k) add_multiple(gradients[k], exact[k], -1);
  return gradients;
}

// The value, the JVP or the VJP, at the inputs moved by `shift` times the direction.
Arrays<double> FastAnswer::first_order(Perturbation perturbation, double shift) const {
  const Case& test = problem_->test();
  Arrays<double> inputs =
      mapped(test.inputs, [&](const Tensor& input) { return disturbed<double>(input, perturbation); });
  if (check_ == Check::value) return evaluate(problem_->plan(), std::move(inputs), perturbation);
  Probes direction = direction_order(check_) > 0 ? disturbed_probes(test.direction, perturbation) : Probes();
  for (std::size_t k = 0; k < direction.size() && shift != 0; ++k) {
    if (const std::optional<Array<double>>& along = direction[k]) add_multiple(inputs[k], *along, shift);
  }
  Arrays<double> all = is_gradient(check_)
                           ? vjp(std::move(inputs), perturbation)
                           : taped_jvp(problem_->plan(), std::move(inputs), std::move(direction), perturbation);
  return mapped(slots_, [&](const Slot& slot) {
    if (is_gradient(check_) && is_hermitian_input(test.program, slot.position)) keep_hermitian_part(all[slot.position]);
    return std::move(all[slot.position]);
  });
}

Arrays<double> FastAnswer::estimate(const Perturbation& perturbation, double step) const {
  const int differences = derivative_order(check_) - 1;
  if (differences <= 0) return first_order(perturbation, 0);
  Arrays<double> total = mapped(slots_, [](const Slot& slot) { return zeros_of(slot.type); });
  for (int point = 0; point < std::ssize(Weights()); ++point) {
    const double weight = central_weights.at(differences).at(point);
    if (weight == 0) continue;
    const Arrays<double> sample = first_order(perturbation, step * (point - stencil_centre));
    for (std::size_t k = 0; k < total.size(); ++k)
      add_multiple(total[k], sample[k], weight / std::pow(step, differences));
  }
  return total;
}

void FastAnswer::add_moves(Moves& moves, const Arrays<double>& moved, double gain) const {
  moves.largest.resize(starts_.back());
  moves.squares.resize(starts_.back());
  moves.fragile.resize(starts_.back());
  const double share = 1 / std::abs(gain);
  for (std::size_t k = 0; k < truth_.size(); ++k) {
    std::visit(
        [&]<class S>(const Dense<S>& right) {
          const auto& replayed = std::get<Dense<S>>(moved[k]);
          for_each_block(right.size(), usual_block, [&](Index begin, Index end) {
            for (Index i = begin; i < end; ++i) {
              const Index element = starts_[k] + i;
              const double move = abs(replayed[i] - right[i]) * share;
              if (!isfinite(move)) moves.fragile[element] |= isfinite(replayed[i]) != isfinite(right[i]) ? 1 : 0;
              if (!isfinite(move) || move == 0) continue;
              const double before = moves.largest[element];
              const double largest = moves.largest[element] = std::max(before, move);
              const double ratio = std::min(before, move) / largest;
              const double squares = moves.squares[element];
              const double larger_share = move > before ? 1 : squares;
              const double smaller_share = move > before ? squares : 1;
              moves.squares[element] = static_cast<float>(larger_share + smaller_share * ratio * ratio);
            }
          });
        },
        truth_[k]);
  }
}

// A difference of textbook replays is mostly noise. So each entry of a higher derivative is taken to lose one rounding
// of its tensor's largest.
void FastAnswer::assume_textbook_moves(Moves& moves) const {
  const double bound = epsilon(coarsest_dtype(problem_->test().program));
  moves.largest.clear();
  for (std::size_t k = 0; k < slots_.size(); ++k) {
    Extended largest = 0;
    for (Index element = starts_[k]; element < starts_[k + 1]; ++element) {
      if (certainty(element) == Certainty::settled) largest = std::max(largest, std::abs(element_in(truth_, element)));
    }
    moves.largest.resize(starts_[k + 1], bound * static_cast<double>(largest));
  }
  moves.squares.assign(starts_.back(), static_cast<float>(moves.replays) / 3);
  moves.fragile.assign(starts_.back(), 0);
}

const FastAnswer::Moves& FastAnswer::moves(Perturbation::Kind kind, int replays) {
  Moves& moves = moves_[kind];
  if (moves.replays >= replays) return moves;
  const bool is_assumed = kind == Perturbation::textbook && derivative_order(check_) > 1;
  if (is_assumed || is_idle_replay(*problem_, check_, kind)) moves.replays = replays;
  if (is_assumed) assume_textbook_moves(moves);
  for (; moves.replays < replays; ++moves.replays) {
    const double gain = moves.replays < plain_replays ? 1 : mirror_gain;
    // A slightly different step rounds the moved inputs differently, which brings that error into the spread.
    const double step = step_ * (1 + (moves.replays + 1) * step_variation);
    add_moves(moves, estimate(replay_perturbation(*problem_, check_, kind, moves.replays % plain_replays, gain), step),
              gain);
    progress_.advance();
  }
  return moves;
}

const Arrays<double>& FastAnswer::replay(Perturbation::Kind kind) {
  if (!replays_.contains(kind)) replays_[kind] = replayed(kind, 0);
  return replays_[kind];
}

}  // namespace assay
