#pragma once

#include <map>
#include <memory>
#include <optional>

#include "judge/marks.h"
#include "judge/options.h"
#include "reference/reference.h"
#include "reference/singularities.h"
#include "subject/answer.h"

namespace assay {

// Grades answers to one case against the reference. Answers share the work, and none affects another's grade.
class Judge {
 public:
  // The case must outlive the judge.
  Judge(const Case& test, const JudgingOptions& options);
  Judge(const Judge&) = delete;
  Judge& operator=(const Judge&) = delete;
  ~Judge();

  // Nothing where the answer is well formed and the program is too large for the reference.
  std::optional<Verdict> grade(Check check, const Answer& answer);

  // The largest error in the tensors, and the largest that rounding can cause in any element.
  struct Reach {
    double error = 0;
    double allowed = 0;
  };
  // Nothing where some element has no settled truth, or the check is too large to take element by element.
  std::optional<Reach> reach(Check check, const std::vector<Tensor>& tensors);

 private:
  struct OwnGradient;

  std::optional<Verdict> grade_tensors(Check check, const std::vector<Tensor>& tensors);
  std::optional<Verdict> grade_value(const std::vector<Tensor>& tensors);
  std::optional<Verdict> grade_own_gradient(const std::vector<Tensor>& tensors);
  Verdict grade_elements(Check check, Tier tier, const std::vector<Tensor>& tensors);
  Verdict grade_projections(Check check, const std::vector<Tensor>& tensors);
  Verdict grade_refusal(Check check, const std::string& reason);
  // Makes a mark undecided if it is off where the chain rule does not apply. No entry stands for all of them.
  void excuse_singularity(Check check, std::optional<Index> entry, Mark& mark);

  Reference& reference(Check check, Tier tier);
  const Singularities& singularities(Check check);

  Problem problem_;
  JudgingOptions options_;
  std::map<std::pair<Check, Tier>, Reference> references_;
  std::map<Check, Singularities> singularities_;
  std::unique_ptr<OwnGradient> own_gradient_;
};

// The answer's elements. The gradient of a Hermitian input is reduced to its Hermitian part.
Field comparable_field(const Case& test, Check check, const std::vector<Tensor>& tensors);

}  // namespace assay
