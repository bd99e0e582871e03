#pragma once

#include "fault/specimen.h"

namespace assay {

// A failure, at the lowest order of derivative at which its case has one.
struct Located {
  Specimen specimen;
  Trial trial;
  // The op that is off, or what a kernel computes.
  std::string op;
};

// The first use of the op in the program, or null.
const Node* use_of(const Op& op, const Program& program);
// The form of a case that `localise` made of that op. Throws an InputError if the case does not use it.
Form lone_form(const Op& op, const Case& test, int order);

// Lowers the order of the failure as far as it goes.
Located at_lowest_order(Lab& lab, const Subject& subject, Located failure);

// Narrows a library's failure to the first op whose result is off given right operands. From there it goes on to an op
// that this one is built from, if that form of it gives the same wrong answer. Where no op fails alone, the specimen is
// the shortest start of the program that does, and has no form.
Located localise(Lab& lab, const Subject& subject, Located failure);

}  // namespace assay
