#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "base/json_fwd.h"
#include "program/case.h"
#include "subject/process.h"

namespace assay {

// A value that an output of one element is known to have.
struct Expectation {
  std::string output;
  double value = 0;
  // Absolute.
  double tolerance = 0;
};

struct TracedName {
  std::string name;
  bool quick = false;
  std::string regime;
};

struct TracedCase {
  // Named as the file names it.
  Case test;
  std::string regime;
  std::vector<Expectation> expectations;
  // What `read_stored_trace` makes the same of.
  std::string stored;
};

// The format is in docs/findings.md. Throws an InputError that names the file.
TracedCase read_stored_trace(const std::filesystem::path& file);
// From the tracer's entry for a workload: `name` and `case`, and optionally `regime` and `expect`.
std::string stored_trace(const Json& workload, std::uint64_t seed);

Invocation tracer_invocation(const std::filesystem::path& file, const std::vector<std::string>& flags);

// Both run the Python file, and throw an InputError with the tracer's message where the file is at fault.
std::vector<TracedName> list_traced(const std::filesystem::path& file);
// Empty `only` traces every workload of the file. `seed` draws what the file leaves out.
std::vector<TracedCase> trace_file(const std::filesystem::path& file, std::uint64_t seed,
                                   const std::vector<std::string>& only = {});

}  // namespace assay
