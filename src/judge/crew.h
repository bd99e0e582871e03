#pragma once

#include <future>
#include <optional>
#include <span>
#include <vector>

#include "subject/worker.h"

namespace assay {

// The processes that answer for one subject. A subject with much to do gets more of them, up to one for each CPU.
class Crew {
 public:
  explicit Crew(Worker& lead) : lead_(&lead) {}

  [[nodiscard]] Worker& lead() const { return *lead_; }
  // By case, then by query.
  std::vector<std::vector<Answer>> answers_to(std::span<const Case> cases);
  // A process that gets only what the others failed. It starts at the first call.
  Worker& witness();

 private:
  Worker* lead_;
  std::vector<Worker> hands_;
  // A process that is still starting, which no round waits for.
  std::future<Worker> recruit_;
  std::optional<Worker> witness_;
  double seconds_worked_since_hiring_ = 0;
};

}  // namespace assay
