#pragma once

#include "oracle/record.h"
#include "subject/worker.h"

namespace assay {

// A probe's `jax_ref` block, or why there is none.
struct Witness {
  Json block;
  std::string obstacle;
};

// Runs the case on a worker of JAX.
Witness jax_witness(const OracleRecord& record, const Case& test, Worker& worker);

}  // namespace assay
