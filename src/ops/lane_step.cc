#include "ops/lane_step.h"

#include <algorithm>

#include "base/lists.h"
#include "base/parallel.h"

namespace assay {
namespace {

constexpr Index most_tasks = 256;

template <class S>
void shape_for(const Places& places, Dense<S>& dense) {
  if (places.shape != nullptr) {
    dense.shape = *places.shape;
  } else {
    dense.shape.assign(1, places.count);
  }
  dense.data.resize(places.count);
}

template <class S, Real R>
void read_places(const Array<R>& array, const Places& places, Dense<S>& into) {
  shape_for(places, into);
  std::visit(
      [&]<class From>(const Dense<From>& from) {
        for (Index i = 0; i < places.count; ++i) {
          const From& x = from[places[i]];
          if constexpr (std::same_as<From, S>) {
            into[i] = x;
          } else {
            into[i] = from_parts<S>(real(x), imag(x));
          }
        }
      },
      array);
}

// Calls `visit` with each real part that a tensor of this dtype holds for the lane, and with that part's position
// among the parts of the whole tensor.
template <class S, class Visit>
void for_each_held_part(Dense<S>& lane, const Places& places, Dtype dtype, Visit visit) {
  for (Index i = 0; i < places.count; ++i) {
    if constexpr (Real<S>) {
      visit(lane[i], places[i]);
    } else if (is_complex(dtype)) {
      visit(lane[i].re, 2 * places[i]);
      visit(lane[i].im, 2 * places[i] + 1);
    } else {
      visit(lane[i].re, places[i]);
    }
  }
}

// Splits the lanes into tasks, and calls `body` with each task's number, first lane, end and perturbation.
template <class Body>
void for_each_task(Index lanes, Index tasks, Perturbation& perturbation, Body body) {
  const std::uint64_t seed = perturbation.random().bits();
  for_each_block(tasks, 1, [&](Index task, Index /*end*/) {
    Perturbation own = perturbation.for_task(seed);
    body(task, lanes * task / tasks, lanes * (task + 1) / tasks, own);
  });
}

}  // namespace

Index LaneStep::task_count() const {
  // A multiply-add of a product or a factorisation takes far less time than an element does.
  constexpr double multiply_adds_per_element = 16;
  double elements = cost_ / multiply_adds_per_element;
  for (std::size_t k = 0; k < signature_.operands.size(); ++k) elements += static_cast<double>(reads_of(k));
  const auto tasks = static_cast<Index>(std::min<double>(elements / usual_block, most_tasks));
  return std::max<Index>(std::min(tasks, lane_count()), 1);
}

template <class S>
void LaneStep::clear_results(Lane<S>& lane, Index number) const {
  lane.out.resize(signature_.results.size());
  for (std::size_t k = 0; k < lane.out.size(); ++k) {
    lane.out[k].data.clear();
    shape_for(result_places(k, number), lane.out[k]);
  }
}

template <class S>
std::vector<Array<RealOf<S>>> LaneStep::run_as(const Operands<RealOf<S>>& operands, Perturbation& perturbation) const {
  // A lone lane can hand its arrays over.
  const auto is_handed_over = [&](std::size_t k) {
    return lane_count() == 1 && result_places(k, 0).offsets == nullptr;
  };
  std::vector<Dense<S>> results(signature_.results.size());
  for (std::size_t k = 0; k < results.size(); ++k) {
    results[k].shape = signature_.results[k].shape;
    if (!is_handed_over(k)) results[k].data.resize(element_count(results[k].shape));
  }
  const auto run_lanes = [&](Index /*task*/, Index first, Index end, Perturbation& own) {
    Lane<S> lane{signature_, signature_.attrs, own};
    Indices scratch;
    for (Index number = first; number < end; ++number) {
      if constexpr (!WideScalar<S>) own.start_lane(number);
      lane.in.resize(operands.size());
      for (std::size_t k = 0; k < operands.size(); ++k)
        read_places(*operands[k], operand_places(k, number, scratch), lane.in[k]);
      clear_results(lane, number);
      compute(&lane);
      for (std::size_t k = 0; k < results.size(); ++k) {
        const Places places = result_places(k, number);
        lane.out[k].data.resize(places.count);
        if (rounds_ && !is_exact_) own.round_all(lane.out[k], signature_.results[k].dtype);
        if (is_handed_over(k)) {
          results[k].data = std::move(lane.out[k].data);
        } else {
          for (Index i = 0; i < places.count; ++i) results[k][places[i]] = lane.out[k][i];
        }
      }
    }
  };
  if constexpr (WideScalar<S>) {
    run_lanes(0, 0, lane_count(), perturbation);
  } else {
    for_each_task(lane_count(), task_count(), perturbation, run_lanes);
  }
  std::vector<Array<RealOf<S>>> stored;
  stored.reserve(results.size());
  for (std::size_t k = 0; k < results.size(); ++k)
    stored.push_back(stored_as(signature_.results[k].dtype, std::move(results[k])));
  return stored;
}

std::vector<Array<double>> LaneStep::run(const Operands<double>& operands, Perturbation& perturbation) const {
  return computes_in_complex(signature_) ? run_as<Complex<double>>(operands, perturbation)
                                         : run_as<double>(operands, perturbation);
}

std::vector<Array<Wide>> LaneStep::run(const Operands<Wide>& operands, Perturbation& perturbation) const {
  return computes_in_complex(signature_) ? run_as<WideComplex>(operands, perturbation)
                                         : run_as<Wide>(operands, perturbation);
}

// One call of `differentiate`.
class LaneStep::Derivative {
 public:
  Derivative(const LaneStep& step, const Operands<double>& operands, const Seeds& seeds)
      : step_(&step), signature_(&step.signature_), operands_(&operands), seeds_(&seeds) {}

  template <class P>
  std::vector<Array<double>> run(Perturbation& perturbation) && {
    const bool is_backward = seeds_->way == Seeds::backward;
    const Index tasks = is_backward ? prepare_gradients() : step_->task_count();
    if (!is_backward) answers_ = mapped(signature_->results, zeros_of);
    // One side for the whole op, as a library's convention would be. It comes from a copy, so the lanes' draws stay.
    const double side =
        perturbation.kind() == Perturbation::spread ? Random(perturbation.random()).sign() * perturbation.gain() : 0;
    for_each_task(step_->lane_count(), tasks, perturbation, [&](Index task, Index first, Index end, Perturbation& own) {
      if (is_backward && step_->has_transpose()) return transpose_lanes<P>(task, first, end, own);
      Tape tape(static_cast<int>(phase(side)));
      tape_lanes<std::conditional_t<Real<P>, Taped, Complex<Taped>>>(tape, task, first, end, own);
      if (tape.has_met_tie()) perturbation.note_tie();
    });
    for (std::size_t k = 0; k < shares_.size(); ++k) add_shares(k);
    return std::move(answers_);
  }

 private:
  [[nodiscard]] Index size_of_operand(std::size_t k) const { return element_count(signature_->operands[k].shape); }
  [[nodiscard]] bool is_shared(std::size_t k) const {
    return seeds_->varies[k] && step_->reads_of(k) > size_of_operand(k);
  }

  // Each task adds up its own share of the gradient by a broadcast operand. Returns as many tasks as memory allows.
  Index prepare_gradients() {
    Index reads = 0;
    Index shared = 0;
    for (std::size_t k = 0; k < operands_->size(); ++k) {
      answers_.push_back(seeds_->varies[k] ? zeros_of(signature_->operands[k]) : Array<double>());
      reads += size_of_operand(k);
      shared += is_shared(k) ? size_of_operand(k) : 0;
    }
    const Index tasks = std::min(step_->task_count(), 1 + (reads + most_tasks * usual_block) / (2 * shared + 1));
    for (std::size_t k = 0; k < operands_->size(); ++k)
      shares_.emplace_back(is_shared(k) ? tasks - 1 : 0, is_shared(k) ? answers_[k] : Array<double>());
    return tasks;
  }

  void add_shares(std::size_t k) {
    const std::span<double> total = parts_of(answers_[k]);
    for (const Array<double>& share : shares_[k])
      std::ranges::transform(total, parts_of(share), total.begin(), std::plus());
  }

  // Adds the lane's part of the gradient by an operand. `next` gives the derivative by each of its parts in turn.
  template <class S, class Next>
  void add_gradient(std::size_t k, Index task, const Places& places, Dense<S>& held, Perturbation& own, Next next) {
    const Dtype dtype = signature_->operands[k].dtype;
    const std::span<double> total = parts_of(task > 0 && is_shared(k) ? shares_[k][task - 1] : answers_[k]);
    const bool is_noisy = is_shared(k) && own.kind() == Perturbation::spread;
    const double noise = is_noisy ? accumulation_noise(dtype, step_->reads_of(k) / size_of_operand(k)) : 0;
    for_each_held_part(held, places, dtype, [&](const auto& part, Index position) {
      double term = next(part);
      if (is_noisy) own.jitter(term, noise);
      total[position] += term;
    });
  }

  template <class P>
  void transpose_lanes(Index task, Index first, Index end, Perturbation& own) {
    Lane<P> lane{*signature_, signature_->attrs, own, std::vector<Dense<P>>(operands_->size()),
                 std::vector<Dense<P>>(1)};
    Indices scratch;
    for (Index number = first; number < end; ++number) {
      own.start_lane(number);
      for (std::size_t k = 0; k < operands_->size(); ++k)
        read_places(*(*operands_)[k], step_->operand_places(k, number, scratch), lane.in[k]);
      read_places(*seeds_->arrays[0], step_->result_places(0, number), lane.out[0]);
      step_->transpose(&lane, seeds_->varies);
      for (std::size_t k = 0; k < operands_->size(); ++k) {
        if (seeds_->varies[k])
          add_gradient(k, task, step_->operand_places(k, number, scratch), lane.in[k], own, std::identity());
      }
    }
  }

  // Reads the operands, with the parts of those that vary in the tape's first slots, in order.
  template <class S>
  void read_variables(Tape& tape, const std::vector<Places>& places, Lane<S>& lane) const {
    Tape::Slot slot = 0;
    lane.in.resize(places.size());
    for (std::size_t k = 0; k < places.size(); ++k) {
      read_places(*(*operands_)[k], places[k], lane.in[k]);
      if (!seeds_->varies[k]) continue;
      for_each_held_part(lane.in[k], places[k], signature_->operands[k].dtype,
                         [&](Taped& part, Index /*position*/) { part.slot = ++slot; });
    }
    tape.restart(slot);
  }

  template <class S>
  void tape_lanes(Tape& tape, Index task, Index first, Index end, Perturbation& own) {
    Lane<S> lane{*signature_, signature_->attrs, own};
    std::vector<Indices> scratches(operands_->size());
    std::vector<Places> places(operands_->size());
    for (Index number = first; number < end; ++number) {
      own.start_lane(number);
      for (std::size_t k = 0; k < places.size(); ++k) places[k] = step_->operand_places(k, number, scratches[k]);
      read_variables(tape, places, lane);
      step_->clear_results(lane, number);
      step_->compute(&lane);
      // The body may have replaced its operands, and only their sizes matter from here on.
      for (std::size_t k = 0; k < places.size(); ++k) lane.in[k].data.resize(places[k].count);
      if (seeds_->way == Seeds::forward) {
        push_lane(tape, places, lane, number);
      } else {
        pull_lane(tape, places, lane, number, task);
      }
    }
  }

  // A library multiplies a zero by an infinite slope and gets NaN, and so does the range replay.
  static bool lets_zero_win(const Perturbation& own) { return own.kind() != Perturbation::range; }

  template <class S>
  void push_lane(Tape& tape, const std::vector<Places>& places, Lane<S>& lane, Index number) {
    const std::span<double> derivatives = tape.cleared_derivatives();
    Tape::Slot slot = 0;
    for (std::size_t k = 0; k < places.size(); ++k) {
      if (!seeds_->varies[k]) continue;
      const std::span<const double> tangent = parts_of(*seeds_->arrays[k]);
      for_each_held_part(lane.in[k], places[k], signature_->operands[k].dtype,
                         [&](const Taped& /*part*/, Index position) { derivatives[++slot] = tangent[position]; });
    }
    tape.push(lets_zero_win(lane.perturbation));
    for (std::size_t k = 0; k < answers_.size(); ++k) {
      const std::span<double> tangent = parts_of(answers_[k]);
      for_each_held_part(lane.out[k], step_->result_places(k, number), signature_->results[k].dtype,
                         [&](const Taped& part, Index position) {
                           tangent[position] = isnan(part) && part.slot != 0 ? not_a_number : derivatives[part.slot];
                         });
    }
  }

  template <class S>
  void pull_lane(Tape& tape, const std::vector<Places>& places, Lane<S>& lane, Index number, Index task) {
    const std::span<double> derivatives = tape.cleared_derivatives();
    bool reads_lost_result = false;
    for (std::size_t k = 0; k < lane.out.size(); ++k) {
      if (seeds_->arrays[k] == nullptr) continue;
      const std::span<const double> cotangent = parts_of(*seeds_->arrays[k]);
      for_each_held_part(lane.out[k], step_->result_places(k, number), signature_->results[k].dtype,
                         [&](const Taped& part, Index position) {
                           derivatives[part.slot] += cotangent[position];
                           reads_lost_result |= is_lost(part.value) && cotangent[position] != 0;
                         });
    }
    tape.pull(lets_zero_win(lane.perturbation));
    if (reads_lost_result) drop_derivatives_by_lost_operands(places, lane, derivatives);
    Tape::Slot slot = 0;
    const auto next = [&](const Taped& /*part*/) { return derivatives[++slot]; };
    for (std::size_t k = 0; k < places.size(); ++k) {
      if (seeds_->varies[k]) add_gradient(k, task, places[k], lane.in[k], lane.perturbation, next);
    }
  }

  // Nothing says which way a formula branches on a NaN, or which of two infinities a selection takes. Differences find
  // no derivative there either.
  [[nodiscard]] bool is_lost(double x) const { return std::isnan(x) || (std::isinf(x) && !step_->rounds_); }

  template <class S>
  void drop_derivatives_by_lost_operands(const std::vector<Places>& places, Lane<S>& lane,
                                         std::span<double> derivatives) const {
    Tape::Slot slot = 0;
    for (std::size_t k = 0; k < places.size(); ++k) {
      if (!seeds_->varies[k]) continue;
      const std::span<const double> operand = parts_of(*(*operands_)[k]);
      for_each_held_part(lane.in[k], places[k], signature_->operands[k].dtype,
                         [&](const Taped& /*part*/, Index position) {
                           ++slot;
                           if (is_lost(operand[position])) derivatives[slot] = not_a_number;
                         });
    }
  }

  const LaneStep* step_;
  const Signature* signature_;
  const Operands<double>* operands_;
  const Seeds* seeds_;
  std::vector<Array<double>> answers_;
  // By operand, and then by task from the second on.
  std::vector<std::vector<Array<double>>> shares_;
};

std::vector<Array<double>> LaneStep::differentiate(const Operands<double>& operands, const Seeds& seeds,
                                                   Perturbation& perturbation) const {
  Derivative derivative(*this, operands, seeds);
  return computes_in_complex(signature_) ? std::move(derivative).run<Complex<double>>(perturbation)
                                         : std::move(derivative).run<double>(perturbation);
}

}  // namespace assay
