#pragma once

#include <string>
#include <string_view>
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

Field to_field(const std::vector<Tensor>& tensors);

// Zero between equal infinities, and infinite where just one of the two is finite.
Extended distance(ExtendedComplex a, ExtendedComplex b);

// Orders marks by grade, and within a grade by the error for what is allowed.
inline std::pair<Grade, Extended> badness_of(const Mark& mark) {
  // An answer that passes with a reason has no margin to show.
  const bool is_measured = mark.error > 0 && (mark.grade != Grade::ok || mark.reason == Reason::none);
  return {mark.grade, is_measured ? mark.error / mark.allowed : 0};
}

// The position of the first mark with the greatest badness.
std::size_t worst_of(const std::vector<Mark>& marks);

// The verdict of the worst mark. `got` and `marks` run through the slots. Undecided marks leave it undecided only if
// they are most of some tensor, and otherwise it says how many they are. A pass that zeros would earn too is undecided.
Verdict verdict_of(const std::vector<Mark>& marks, const Field& got, const std::vector<Slot>& slots, Basis basis);

// The verdict of one mark, which is that of the slots' entry number `entry`.
Verdict verdict_of(const Mark& mark, ExtendedComplex got, Index entry, const std::vector<Slot>& slots, Basis basis);

// The worse of the two, or the one with less to spare.
Verdict worse(Verdict a, Verdict b);

}  // namespace assay
