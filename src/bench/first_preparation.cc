#include "bench/first_preparation.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "base/files.h"
#include "base/hash.h"
#include "base/json.h"
#include "program/program_json.h"
#include "subject/launch.h"

namespace assay {

double note_preparation(const Worker& worker, const Program& program, double seconds) {
  const Identity& identity = worker.identity();
  const auto names_a_cache = [](const auto& setting) { return setting.first == "compilation cache"; };
  if (worker.subject().mode != Mode::compiled || std::ranges::none_of(identity.setup, names_a_cache)) return 0;
  const std::string key = fmt::format("{} {}", identity.threads, json_text(wire_json(program)));
  const std::filesystem::path note = install(worker.subject()).compile_cache / "preparations" / content_hash(key);
  double longest = 0;
  std::ifstream(note) >> longest;
  if (seconds > longest) write_file(note, fmt::format("{}\n", seconds));
  return std::max(seconds, longest);
}

}  // namespace assay
