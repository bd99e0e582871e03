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
};

// The K of docs/grading.md: how many roundings an answer may be off.
constexpr Extended margin_for(Dtype dtype) { return is_half(dtype) ? 4 : 8; }

Field to_field(const std::vector<Tensor>& tensors);

// Zero between equal infinities, and infinite where just one of the two is finite.
Extended distance(ExtendedComplex a, ExtendedComplex b);

// Orders marks by grade, and within a grade by the error for what is allowed.
inline std::pair<Grade, Extended> badness_of(const Mark& mark) {
  return {mark.grade, mark.error > 0 ? mark.error / mark.allowed : 0};
}

// The position of the first mark with the greatest badness.
std::size_t worst_of(const std::vector<Mark>& marks);

// The verdict of the worst mark. `got` and `marks` run through the slots.
Verdict verdict_of(const std::vector<Mark>& marks, const Field& got, const std::vector<Slot>& slots, Basis basis);

// The verdict of one mark, which is that of the slots' entry number `entry`.
Verdict verdict_of(const Mark& mark, ExtendedComplex got, Index entry, const std::vector<Slot>& slots, Basis basis);

// The worse of the two, or the one with less to spare.
Verdict worse(Verdict a, Verdict b);

}  // namespace assay
