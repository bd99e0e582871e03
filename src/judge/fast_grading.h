#pragma once

#include <optional>
#include <span>

#include "judge/members.h"
#include "judge/options.h"
#include "judge/verdict.h"

namespace assay {

// Grades answers to one check against the fast tier, by the rule of `mark_entries`. Answers share its replays.
class FastGrading {
 public:
  // `skipped` is as in `Entries`. The problem must outlive this.
  FastGrading(Problem& problem, Check check, std::vector<bool> skipped, const JudgingOptions& options);

  // A Hermitian input's gradient must be reduced to its Hermitian part. The wide tier confirms a failure wherever it
  // can.
  Verdict grade(const std::vector<const Tensor*>& tensors, std::span<const Declaration> declarations);
  // For a check that the wide tier could take whole. Nothing if an element fails, needs an excuse or lies at a tie.
  std::optional<Verdict> screen(const std::vector<const Tensor*>& tensors);
  [[nodiscard]] bool has_met_tie() const { return answer_.has_met_tie(); }

 private:
  class Attempt;

  FastAnswer answer_;
  Circumstances circumstances_;
  Members members_;
  std::vector<bool> skipped_;
  JudgingOptions options_;
};

}  // namespace assay
