#pragma once

#include <optional>
#include <span>
#include <vector>

#include "subject/worker.h"

namespace assay {

// The processes that answer for one subject. A subject that turns out slow gets more of them, up to one for each CPU.
class Crew {
 public:
  explicit Crew(Worker& lead) : lead_(&lead) {}

  // By case, then by query.
  std::vector<std::vector<Answer>> answers_to(std::span<const Case> cases);

 private:
  Worker* lead_;
  // Each is started by the thread that first uses it.
  std::vector<std::optional<Worker>> hands_;
};

}  // namespace assay
