#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <string>
#include <vector>

#include "program/case.h"
#include "worker/traced_file.h"

namespace assay {

// A case to time. Its name is the case's.
struct Workload {
  Case test;
  std::vector<Expectation> expectations;
  // The heading under which summaries count it. It may be empty.
  std::string regime;
  // The text in which a record keeps it. Empty where its inputs are too large for that.
  std::string stored;
};

// The regime of small loops, which people run eagerly whatever the library.
constexpr std::string_view eager_regime = "small";

// Which of the two contraction orders that an einsum instance states.
enum class EinsumPath : std::uint8_t { opt_flops, opt_size };

struct WorkloadOptions {
  std::uint64_t seed = 0;
  // Keeps the workloads that are marked as quick, if any of a suite, regime or Python file are.
  bool quick = false;
  std::vector<EinsumPath> paths{EinsumPath::opt_flops};
  // A permutation pattern with more bytes than this gets no input, and so must not run.
  double most_bytes = std::numeric_limits<double>::infinity();
};

// `spec` is a built-in name, suite or regime, a file, or a list of them with commas.
// Never empty: throws an InputError instead.
std::vector<Workload> find_workloads(const std::string& spec, const WorkloadOptions& options);

// From a file with a workload's `stored` text.
Workload read_stored_workload(const std::filesystem::path& file);
// The built-in workload of that name. Unlike `find_workloads`, it never treats the name as a file's.
Workload builtin_workload(const std::string& name, std::uint64_t seed);

// The names of the workloads that `find_workloads` gives, without tracing those of Python files.
std::vector<TracedName> list_workloads(const std::string& spec, bool quick);

}  // namespace assay
