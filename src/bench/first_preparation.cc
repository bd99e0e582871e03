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
  const auto names_a_cache = [](const auto& setting) { return setting.first == "compilation cache"; };
  if (worker.subject().mode != Mode::compiled || std::ranges::none_of(worker.identity().setup, names_a_cache)) return 0;
  const std::filesystem::path note =
      install(worker.subject()).compile_cache / "preparations" / content_hash(json_text(wire_json(program)));
  if (double first = 0; std::ifstream(note) >> first && first > 0) return first;
  write_file(note, fmt::format("{}\n", seconds));
  return seconds;
}

}  // namespace assay
