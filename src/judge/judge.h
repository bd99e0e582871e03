#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>

#include "judge/answer.h"
#include "judge/circumstances.h"
#include "judge/fast_grading.h"
#include "judge/marks.h"
#include "judge/options.h"
#include "reference/wide_reference.h"

namespace assay {

// Grades answers to one case against the reference. Answers share the work, and none affects whether another passes.
class Judge {
 public:
  // The case must outlive the judge.
  Judge(const Case& test, const JudgingOptions& options);
  Judge(const Judge&) = delete;
  Judge& operator=(const Judge&) = delete;
  ~Judge();

  // Answers to one check should come together, since the judge keeps the fast tier's arrays for one check at a time.
  Verdict grade(Check check, const Answer& answer);

  // The largest error in the tensors, and the largest that rounding can cause in any element.
  struct LargestErrors {
    double error = 0;
    double allowed = 0;
  };
  // Nothing where some element has no settled truth, or the check is too large to take element by element.
  std::optional<LargestErrors> largest_errors(Check check, const std::vector<Tensor>& tensors);

 private:
  struct OwnGradient;

  using Declarations = std::span<const Declaration>;

  // Grades the tensors from one call of the subject.
  Verdict grade_tensors(Check check, const std::vector<Tensor>& tensors, Declarations declarations);
  // The same, but for raw factors.
  Verdict grade_elements(Check check, const std::vector<Tensor>& tensors, Declarations declarations);
  Verdict grade_own_gradient(const std::vector<Tensor>& tensors, Declarations declarations);
  Verdict grade_wide(Check check, const std::vector<Tensor>& tensors, Declarations declarations);
  Verdict grade_refusal(Check check, const Answer& answer);
  // The verdict of a kernel's later call, if that fails where its first call did not.
  std::optional<Verdict> grade_later_calls(Check check, const Answer& answer);
  // Says which op or which document a verdict's excuse rests on.
  void name_cause(Check check, Declarations declarations, Verdict& verdict);

  // For each of the check's tensors, whether it is a raw factor.
  [[nodiscard]] std::vector<bool> skipped_in(Check check) const;
  WideReference& wide(Check check);
  FastGrading& fast(Check check);
  Circumstances& circumstances(Check check);

  // With its composite ops as they are.
  const Case* stated_;
  Problem problem_;
  JudgingOptions options_;
  std::map<Check, WideReference> wide_;
  std::optional<FastGrading> fast_;
  Check fast_check_{};
  std::map<Check, Circumstances> circumstances_;
  std::unique_ptr<OwnGradient> own_gradient_;
};

// The answer's elements. The gradient of a Hermitian input is reduced to its Hermitian part.
Field comparable_field(const Case& test, Check check, const std::vector<Tensor>& tensors);

}  // namespace assay
