#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "judge/answer.h"
#include "reference/singularities.h"

namespace assay {

// Finds the causes in a case that can keep a sound implementation from the true answer to one check, and which elements
// of the check's tensors each cause reaches. Each part is worked out when first needed.
class Circumstances {
 public:
  enum Cause : std::uint8_t {
    nan_input,
    infinite_input,
    subnormal_input,
    huge_input,     // The sum of an input's elements can overflow.
    huge_row,       // The sum of the squares that a lone layer or RMS norm adds up can overflow.
    extreme_power,  // A textbook derivative forms a power of an operand that leaves the accumulator's range.
    huge_output,    // The program's value leaves its dtype's range.
    branch_cut,     // A rounded complex number lies on a cut, or a later op reads one whose branch is free.
    kink,
    pole,
    steep,
  };

  // Causes inside the program are looked for only if `can_scan`, since that takes wide evaluations.
  Circumstances(Problem& problem, Check check, bool can_scan);

  bool reaches(Cause cause, Index element);
  // Whether the element reads an operand that the declaration is about.
  bool reaches(const Declaration& declaration, Index element);
  bool reaches_any(Cause cause);
  bool reaches_any(const Declaration& declaration);

  // The first kink or pole, in words.
  const std::string& singularity();
  // Whether this is the gradient by an input element that is itself not finite.
  bool varies_nonfinite_input(Index element);
  // The value with numbers in place of the inputs' NaNs, if it is the same whatever they are.
  std::optional<ExtendedComplex> value_without_nans(Index element);
  // The most terms of one sign that the backward pass can add up for an element of that tensor of the gradient.
  double longest_backward_sum(std::size_t slot);

 private:
  const Flags& reached_by(Cause cause);
  const Flags& reached_by(const Declaration& declaration);
  Causes causes_of(Cause cause);
  const Singularities& singularities();

  Problem* problem_;
  Check check_;
  bool can_scan_;
  std::map<Cause, Flags> reached_;
  std::map<std::pair<std::string, Declaration::Kind>, Flags> declared_;
  std::optional<Singularities> singularities_;
  std::optional<bool> has_one_sign_;
  std::vector<Arrays<double>> without_nans_;
};

}  // namespace assay
