#pragma once

#include <utility>
#include <vector>

#include "judge/reason.h"
#include "judge/verdict.h"
#include "program/case.h"
#include "reference/arrays.h"

namespace assay {

// The grade of one entry.
struct Mark {
  Grade grade = Grade::vacuous;
  ExtendedComplex right;
  Extended error = 0;
  Extended allowed = 0;
  Reason reason = Reason::none;
  // False where there is no truth to show.
  bool has_truth = true;
  // Whether `right` is the middle of the range between two one-sided derivatives.
  bool is_kink = false;
};

struct MarkedElement {
  Index element;
  Mark mark;
};

// Zero between equal infinities, and infinite where just one of the two is finite.
Extended distance(ExtendedComplex a, ExtendedComplex b);

// A sort key for marks: the grade, and then the error as a multiple of what is allowed.
inline std::pair<Grade, Extended> badness_of(const Mark& mark) {
  // An error that an excuse has passed says nothing about the margin, so it counts as zero.
  const bool is_measured = mark.error > 0 && (mark.grade != Grade::ok || mark.reason == Reason::none);
  return {mark.grade, is_measured ? mark.error / mark.allowed : 0};
}

// Gathers marks into a verdict. It need not see elements that pass, as long as it sees some of each tensor.
class MarkSummary {
 public:
  MarkSummary(std::vector<Slot> slots, Basis basis)
      : slots_(std::move(slots)), starts_(starts_of(slots_)), basis_(basis), undecided_(slots_.size()) {}

  // `element` is a place in the slots laid end to end.
  void add(const Mark& mark, ExtendedComplex got, Index element);

  // The verdict of the worst mark. It is undecided if most of some tensor is, or if zeros would pass too. Fewer
  // undecided marks are only counted in its detail.
  [[nodiscard]] Verdict verdict() const;
  [[nodiscard]] Index worst_element() const { return worst_.element; }

 private:
  struct Kept {
    Mark mark;
    ExtendedComplex got;
    Index element = -1;
  };

  std::vector<Slot> slots_;
  Indices starts_;
  Basis basis_;
  Kept worst_;
  Kept worst_passed_;
  // By slot.
  Indices undecided_;
  bool has_signal_ = false;
  bool has_nonzero_ = false;
  bool is_all_compared_ = true;
  Extended largest_part_ = 0;
  Extended largest_error_ = 0;
};

// The verdict of one mark, which is that of the slots' entry number `entry`.
Verdict verdict_of(const Mark& mark, ExtendedComplex got, Index entry, const std::vector<Slot>& slots, Basis basis);

// The verdict with the worse grade, or for equal grades the larger error as a multiple of what is allowed.
Verdict worse(Verdict a, Verdict b);

}  // namespace assay
