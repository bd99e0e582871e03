#pragma once

#include <optional>
#include <vector>

#include "bench/measure.h"
#include "tensor/random.h"

namespace assay {

// One subject's part in one restart of one workload.
struct Entrant {
  // Emptied if the process has to be ended.
  std::optional<Worker>* worker;
  Series* series;
  bool is_handicapped = false;
  // Of its last timed call. Empty if it dropped out.
  std::vector<Tensor> outputs;
};

// Loads the case and times it in interleaved rounds. Each series gains a restart, or the cause of its dropping out.
void run_rounds(const Case& test, std::vector<Entrant>& entrants, const BenchOptions& options, Random& random);

}  // namespace assay
