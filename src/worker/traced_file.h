#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/json_fwd.h"
#include "host/process.h"
#include "program/case.h"
#include "subject/subject.h"

namespace assay {

// A value that an output of one element is known to have.
struct Expectation {
  std::string output;
  double value = 0;
  // The largest absolute difference from `value` that is allowed.
  double tolerance = 0;
};

struct TracedName {
  std::string name;
  bool quick = false;
  std::string regime;
};

struct TracedCase {
  // Its name is the one that the Python file gives the workload.
  Case test;
  std::string regime;
  std::vector<Expectation> expectations;
  // The text of a file from which `read_stored_trace` reads this case back.
  std::string stored;
};

// Reads a file that holds the text of `stored_trace`. Throws an InputError that names the file.
TracedCase read_stored_trace(const std::filesystem::path& file);
// The tracer's entry for a workload (`name`, `case`, and optionally `regime` and `expect`) as a line of JSON, with the
// format's version and the seed.
std::string stored_trace(const Json& workload, std::uint64_t seed);

// The tracer runs in assay's own Python, or in that of `host`, which must have a Python worker.
Invocation tracer_invocation(const std::filesystem::path& file, const std::vector<std::string>& flags,
                             const std::optional<Subject>& host);

// Both run the Python file, in the environment of PyTorch or JAX if it imports one, and throw an InputError with the
// tracer's message where the file is at fault.
std::vector<TracedName> list_traced(const std::filesystem::path& file);
// Empty `only` traces every workload of the file. `seed` draws what the file leaves out.
std::vector<TracedCase> trace_file(const std::filesystem::path& file, std::uint64_t seed,
                                   const std::vector<std::string>& only = {});

}  // namespace assay
