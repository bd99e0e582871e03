#pragma once

#include <map>
#include <span>
#include <tuple>

#include "base/json.h"
#include "judge/coverage.h"
#include "judge/tally.h"
#include "ops/op.h"
#include "subject/subject.h"

namespace assay {

// One subject's grades on built-in cases, by op, dtype and check.
class SupportSurvey {
 public:
  void add(const std::pair<const Op*, Dtype>& origin, std::span<const CheckResult> results);
  [[nodiscard]] Json manifest(const Worker& worker) const;

 private:
  std::map<std::tuple<std::string, Dtype, Check>, Tally> tallies_;
};

// Runs the built-in cases of the ops, and returns the subject's manifest (docs/support.md).
Json measure_support(const Subject& subject, const std::vector<const Op*>& ops, const std::vector<Dtype>& dtypes,
                     std::uint64_t seed, Coverage& coverage);

// Throws an InputError that names the place.
void validate_manifest(const Json& manifest);

// {"op", "dtype", "check", "declared", "measured"} for each cell of these ops and dtypes in which the two differ. An
// empty list stands for all.
Json manifest_differences(const Json& declared, const Json& measured, const std::vector<const Op*>& ops,
                          const std::vector<Dtype>& dtypes);

}  // namespace assay
