#include "bench/first_preparation.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <optional>

#include "base/files.h"
#include "base/hash.h"
#include "base/json.h"
#include "program/program_json.h"
#include "subject/launch.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

// Nothing for a worker that keeps no compiled code.
std::optional<fs::path> note_file(const Worker& worker, const Program& program, std::string_view folder) {
  const auto names_a_cache = [](const auto& setting) { return setting.first == "compilation cache"; };
  if (worker.subject().mode != Mode::compiled || std::ranges::none_of(worker.identity().setup, names_a_cache))
    return std::nullopt;
  return install(worker.subject()).timed_compile_cache / folder / content_hash(json_text(wire_json(program)));
}

double noted_seconds(const fs::path& note) {
  double seconds = 0;
  std::ifstream(note) >> seconds;
  return seconds;
}

}  // namespace

double note_preparation(const Worker& worker, const Program& program, double seconds) {
  const std::optional<fs::path> note = note_file(worker, program, "preparations");
  if (!note) return 0;
  if (const double first = noted_seconds(*note); first > 0) return first;
  const double whole = std::max(seconds, noted_seconds(note_file(worker, program, "unfinished").value()));
  write_file(*note, fmt::format("{}\n", whole));
  return whole;
}

void note_unfinished_preparation(const Worker& worker, const Program& program, double seconds) {
  if (const std::optional<fs::path> note = note_file(worker, program, "unfinished"))
    write_file(*note, fmt::format("{}\n", std::max(seconds, noted_seconds(*note))));
}

}  // namespace assay
