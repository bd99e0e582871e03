#include "mend/state.h"

#include <array>

#include "base/fields.h"
#include "base/files.h"

namespace assay {
namespace fs = std::filesystem;

constexpr auto step_names =
    std::to_array<std::string_view>({"work", "proof", "review", "delivery", "accepted", "rejected", "held", "asked"});

void fields(auto& io, MaybeConst<MendState::Answered> auto& each) {
  keys(io, "question", each.question, "answer", each.answer, "decision", each.decision);
}

void fields(auto& io, MaybeConst<MendState> auto& state) {
  version_key(io, "assay_mending", 1);
  std::string step(step_names.at(state.step));
  keys(io, "key", state.key, "title", state.title, "step", step, "turn", state.turn, "attempts", state.attempts,
       "reasons", state.reasons, "question", state.question, "answers", state.answers, "patched_turn",
       state.patched_turn, "disproved", state.disproved, "isolation", state.isolation, "patch", state.patch, "run",
       state.run, "branch", state.branch);
  if constexpr (reads<decltype(io)>) state.step = parse_enum<MendState::Step>("step", step, step_names);
}

std::string_view outcome_of(const MendState& state) {
  const bool is_decided = state.step == MendState::accepted || state.step == MendState::rejected;
  return step_names.at(is_decided ? state.step : MendState::held);
}

fs::path task_folder(const fs::path& record, const std::string& id) { return record / "mending" / id; }

fs::path turn_folder(const fs::path& task, int turn) { return task / fmt::format("turn-{}", turn); }

MendState read_state(const fs::path& task) {
  MendState state;
  const fs::path file = task / "state.json";
  if (!fs::exists(file)) return state;
  const Json json = read_json(file);
  within(file.string(), [&] { decode(json, state); });
  return state;
}

void write_state(const fs::path& task, const MendState& state) {
  write_file(task / "state.json", json_text(encode(state), 1) + "\n");
}

}  // namespace assay
