#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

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
};

Invocation tracer_invocation(const std::filesystem::path& file, const std::vector<std::string>& flags);

// Both run the Python file, and throw an InputError with the tracer's message where the file is at fault.
std::vector<TracedName> list_traced(const std::filesystem::path& file);
// Empty `only` traces every workload of the file. `seed` draws what the file leaves out.
std::vector<TracedCase> trace_file(const std::filesystem::path& file, std::uint64_t seed,
                                   const std::vector<std::string>& only = {});

}  // namespace assay
