#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "fuzz/generator.h"
#include "judge/verdict.h"

namespace assay {

// How far a hunt got on one subject, in what coverage by check does not show.
class Reach {
 public:
  // `verdicts` are the subject's own on the case.
  void add(const Drawn& drawn, std::span<const Verdict> verdicts);

  // Those of the target in which nothing was decided.
  [[nodiscard]] std::vector<std::string> missed_dtypes(const Target& target) const;
  // `missed_dtypes`, `missed_ops`, and for a kernel `longest_axes`.
  [[nodiscard]] Json json(const Target& target) const;

 private:
  std::set<Dtype> dtypes_;
  std::set<const Op*> ops_;
  // By input, over the cases of a kernel with nothing left undecided. Shapes line up at their last axes.
  std::vector<Shape> longest_;
};

}  // namespace assay
