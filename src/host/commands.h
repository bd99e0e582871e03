#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "host/process.h"

namespace assay {

struct Finished {
  Ending ending;
  std::string output;
  std::string errors;
  bool timed_out = false;
};

// All that has been written to a `memory_file`.
std::string content_of(const Descriptor& file);

Finished run_to_end(const Invocation& invocation);

// Ends the command and all that it started after that many seconds, and keeps only the end of a very long output.
// `meanwhile` is called several times a second.
Finished run_for(const Invocation& invocation, double seconds, const std::function<void()>& meanwhile = {});

Invocation shell_command(const std::string& command, Environment environment, const std::filesystem::path& directory);

// The invocation as if the conda environment at `prefix` were activated. The program keeps the process id.
Invocation activated(const std::filesystem::path& prefix, Invocation invocation);

// What a quick command prints, less trailing newlines. Nothing if it fails.
std::optional<std::string> output_of(const Invocation& invocation);

}  // namespace assay
