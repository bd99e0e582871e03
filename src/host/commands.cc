#include "host/commands.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "base/files.h"
#include "base/stopwatch.h"

namespace assay {
namespace fs = std::filesystem;

std::string content_of(const Descriptor& file) { return read_file(fmt::format("/dev/fd/{}", file.get())); }

Finished run_to_end(const Invocation& invocation) {
  const Descriptor output = memory_file();
  const Descriptor errors = memory_file();
  Process process(invocation, {output.get(), errors.get()});
  std::optional<Ending> ending;
  while (!ending) ending = process.wait(-1);
  return {*ending, content_of(output), content_of(errors)};
}

Finished run_for(const Invocation& invocation, double seconds, const std::function<void()>& meanwhile) {
  constexpr int pause_milliseconds = 100;
  constexpr off_t most_bytes = 32 << 20;
  const Descriptor output = memory_file();
  const Descriptor errors = memory_file();
  for (const int file : {output.get(), errors.get()}) fcntl(file, F_SETFL, O_APPEND);
  std::optional<Ending> ending;
  {
    Process process(invocation, {output.get(), errors.get()});
    const Stopwatch clock;
    while (!(ending = process.wait(pause_milliseconds)) && clock.seconds() < seconds) {
      for (const int file : {output.get(), errors.get()}) {
        if (lseek(file, 0, SEEK_END) > most_bytes) std::ignore = ftruncate(file, 0);
      }
      if (meanwhile) meanwhile();
    }
  }
  return {ending.value_or(Ending{false, fmt::format("was stopped after {:.0f} s", seconds)}), content_of(output),
          content_of(errors), !ending};
}

Invocation shell_command(const std::string& command, Environment environment, const fs::path& directory) {
  return {{"/bin/sh", "-c", command}, std::move(environment), directory};
}

Invocation activated(const fs::path& prefix, Invocation invocation) {
  constexpr const char* script = R"(
    for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do
      if [ -f "$script" ]; then . "$script"; fi
    done
    exec "$@")";
  Environment& environment = invocation.environment;
  const std::string rest = environment.contains("PATH") ? environment["PATH"] : "/usr/bin:/bin";
  environment["PATH"] = (prefix / "bin").string() + ":" + rest;
  environment["CONDA_PREFIX"] = prefix;
  invocation.arguments.insert(invocation.arguments.begin(), {"bash", "--norc", "-c", script, "assay"});
  return invocation;
}

std::optional<std::string> output_of(const Invocation& invocation) {
  Finished finished = run_to_end(invocation);
  if (!finished.ending.success) return std::nullopt;
  while (finished.output.ends_with('\n')) finished.output.pop_back();
  return std::move(finished.output);
}

}  // namespace assay
