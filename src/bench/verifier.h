#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "bench/rounds.h"
#include "judge/panel.h"

namespace assay {

// Grades the outputs that each restart of one workload gave, unless it has seen the very same bytes before.
class Verifier {
 public:
  Verifier(const Workload& workload, const JudgingOptions& options) : workload_(&workload), options_(options) {}

  // Takes the entrants' outputs, and keeps the worst of all restarts in their series.
  void verify(std::vector<Entrant>& entrants);

 private:
  const Workload* workload_;
  JudgingOptions options_;
  // With a hash of the outputs.
  std::set<std::pair<const Series*, std::string>> graded_;
};

}  // namespace assay
