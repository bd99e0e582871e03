#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "program/case.h"
#include "subject/traced_file.h"

namespace assay {

// A case to time. Its name is the case's.
struct Workload {
  Case test;
  std::vector<Expectation> expectations;
};

// Which of the two contraction orders that an einsum instance states.
enum class EinsumPath : std::uint8_t { opt_flops, opt_size };

// `spec` is a built-in name or suite, a Python file, a case file, or an einsum instance or suite file of
// tenferro-benchmark. `quick` keeps the workloads that a suite or Python file marks as quick, if it marks any.
// Never empty: throws an InputError instead.
std::vector<Workload> find_workloads(const std::string& spec, std::uint64_t seed, bool quick,
                                     EinsumPath path = EinsumPath::opt_flops);

// A file of `workloads/` is a suite, and its workloads are named SUITE/NAME.
std::vector<TracedName> builtin_workloads();

}  // namespace assay
