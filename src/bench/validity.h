#pragma once

#include <string>

#include "bench/measurement.h"

namespace assay {

struct Flaw {
  std::string reason;
  // A crash or a wrong output, rather than a lack of proof.
  bool is_failure = false;
};

// What rules out the times of a series, whatever further restarts may show. Nothing if they count.
std::optional<Flaw> flaw_of(const Series& series, int allowed_threads);

// The share of the machine's limit that a call of that many seconds reaches. Nothing where the limits are unknown.
std::optional<double> share_of_limit(const Measurement& measurement, double seconds);
// What rules out the times of a finished series. Besides `flaw_of`, that is too few restarts, or a restart that beat
// the machine's limit and so cannot have done the work.
std::optional<Flaw> flaw_in(const Measurement& measurement, const Series& series, int least_restarts);

std::string memory_obstacle(double bytes, double limit);

}  // namespace assay
