#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "bench/rounds.h"
#include "exam/responses.h"

namespace assay {

// Gives an input new values, unless it holds integers. One factor keeps its symmetry, its zeros and its signs.
void scale_floats(Tensor& input, double factor);

// Grades the outputs that each restart of one workload gave, unless it has seen the very same bytes before.
class Verifier {
 public:
  Verifier(const Workload& workload, const JudgingOptions& options) : workload_(&workload), options_(options) {}

  // Takes the entrants' outputs and grades them. Each series keeps its worst verdict over all restarts.
  void verify(std::vector<Entrant>& entrants);

  // Calls each user's kernel on other values, and then as a check does. That shows a kernel that keeps its result or
  // changes its inputs, which repeating one call cannot. One that rightly looks its result up is left untimed.
  void examine_kernels(std::vector<Entrant>& entrants);

 private:
  // `earlier_outputs` has the hashes of what the kernel gave on other inputs.
  void examine_reuse(Worker& worker, std::set<std::string> earlier_outputs, Series& series) const;
  void grade(const Case& test, const std::vector<Response>& responses, const std::vector<Series*>& owners) const;

  const Workload* workload_;
  JudgingOptions options_;
  // Each series with the hash of outputs that have been graded for it.
  std::set<std::pair<const Series*, std::string>> graded_;
};

}  // namespace assay
