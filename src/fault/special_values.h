#pragma once

#include <vector>

#include "program/case.h"
#include "record/diagnosis.h"
#include "tensor/random.h"

// Recognises and draws the kinds of values that a failure can need. `operands` are the inputs to look at or to fill.
namespace assay {

// Magnitudes within this factor of 1 are met every day.
constexpr double everyday_range = 128;

struct SpecialValues {
  Values values;
  // As in `Condition`. For large and small values it is the case's own extreme.
  double level = 0;
};

// Applies a function of one double to the real and the imaginary part of each element.
template <class Change>
void change_parts(Tensor& tensor, Change change) {
  for (Index i = 0; i < tensor.size(); ++i) tensor.set(i, {change(tensor.at(i).real()), change(tensor.at(i).imag())});
}

// The kinds that the case has, in the order in which to try them. It names no sign, and no signed zero.
std::vector<SpecialValues> special_values_of(const Case& test, const Indices& operands);

// Whether the case has the condition's values. None has `particular` ones.
bool has_values(const Condition& condition, const Case& test, const Indices& operands);

// The case with its large or small values moved towards ordinary ones. A `reach` of 1 leaves them, 0 makes them
// ordinary, and their logarithms go in proportion.
Case at_reach(Case test, Values values, const Indices& operands, double reach);
// The reach at which the case's extreme is that magnitude, and the inverse.
double reach_of(double magnitude, double extreme);
double magnitude_at(double reach, double extreme);

// Turns ordinary operands into ones with the condition's values. Those from `nearly_singular` on follow the example's.
// False where the case cannot take them.
bool give_values(Case& test, const Indices& operands, const Condition& condition, const Case& example, Random& random);

}  // namespace assay
