#pragma once

#include <cstdint>

#include "mend/job.h"

namespace assay {

// Says whether the job's patch does its task and breaks nothing. It stops after the first stage that does not pass.
// The result is also `run`'s gate, so the record takes nothing in it for the state of a finding.
const GateResult& prove(const ProofJob& job, const Casebook& book, std::uint64_t seed, Run& run);

}  // namespace assay
