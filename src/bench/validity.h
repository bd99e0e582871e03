#pragma once

#include <string>

#include "bench/measurement.h"

namespace assay {

struct Flaw {
  std::string reason;
  // A crash or a wrong output, rather than a lack of proof.
  bool is_failure = false;
};

// What rules out the times of a series, whatever further restarts may show.
std::optional<Flaw> flaw_of(const Series& series, int allowed_threads);

}  // namespace assay
