#pragma once

#include <map>
#include <optional>

#include "base/progress.h"
#include "reference/reference.h"

namespace assay {

// Whether the fast tier can answer the check. It cannot differentiate a program's own gradient, and its differences
// would pass through a `stop_gradient`.
bool has_fast_answer(const Program& program, Check check);

// The bytes that grading the check in the fast tier takes at its peak, roughly.
double fast_memory(const Program& program, Check check);

// The answer to one check in float64, for all its elements, and what replays do to it. Values and first derivatives
// come from the ops' own formulas. Higher derivatives are central differences of first ones.
class FastAnswer {
 public:
  // How far the replays of one kind moved each element.
  struct Moves {
    int replays = 0;
    // Each is empty until a replay has moved something.
    std::vector<double> largest;
    // The sum of the squares of all moves, in units of the largest.
    std::vector<float> squares;
    // Whether one moved it between the finite numbers and the others.
    std::vector<std::uint8_t> fragile;
  };

  // Computes the truth.
  FastAnswer(Problem& problem, Check check);

  [[nodiscard]] Problem& problem() const { return *problem_; }
  [[nodiscard]] Check check() const { return check_; }
  [[nodiscard]] const std::vector<Slot>& slots() const { return slots_; }
  [[nodiscard]] const Indices& starts() const { return starts_; }

  // One array for each slot.
  [[nodiscard]] const Arrays<double>& truth() const { return truth_; }
  [[nodiscard]] ExtendedComplex element_in(const Arrays<double>& arrays, Index element) const;
  [[nodiscard]] Certainty certainty(Index element) const;
  [[nodiscard]] double uncertainty(Index element) const { return uncertainties_.empty() ? 0 : uncertainties_[element]; }
  // Whether a derivative was taken where a formula branches, so that it may be just one of several.
  [[nodiscard]] bool has_met_tie() const { return has_met_tie_; }

  // Takes further replays, until there are at least that many.
  const Moves& moves(Perturbation::Kind kind, int replays);
  // A replay that is not kept.
  [[nodiscard]] Arrays<double> replayed(Perturbation::Kind kind, int number, double gain = 1) const {
    return estimate(replay_perturbation(*problem_, check_, kind, number, gain), step_);
  }
  // The one replay of the kind `range` or `snap`.
  const Arrays<double>& replay(Perturbation::Kind kind);

 private:
  [[nodiscard]] Arrays<double> first_order(Perturbation perturbation, double shift) const;
  [[nodiscard]] Arrays<double> vjp(Arrays<double> inputs, Perturbation& perturbation) const;
  [[nodiscard]] Arrays<double> estimate(const Perturbation& perturbation, double step) const;
  void add_moves(Moves& moves, const Arrays<double>& moved, double gain) const;
  void assume_textbook_moves(Moves& moves) const;

  Problem* problem_;
  Check check_;
  std::vector<Slot> slots_;
  Indices starts_;
  // The multiple of the direction by which a difference moves the inputs.
  double step_ = 0;
  std::atomic<bool> has_met_tie_ = false;
  Arrays<double> truth_;
  std::vector<double> uncertainties_;
  std::map<Perturbation::Kind, Moves> moves_;
  std::map<Perturbation::Kind, Arrays<double>> replays_;
  Progress progress_;
};

}  // namespace assay
