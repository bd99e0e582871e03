#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace assay {

// How far one task has come. It is written whole after each step, so that a kill loses only the step in hand.
struct MendState {
  // The first four are the step to take next, and the rest are outcomes. An `asked` task waits for a person's answer.
  enum Step : std::uint8_t { work, proof, review, delivery, accepted, rejected, held, asked };

  struct Answered {
    std::string question;
    std::string answer;
    // The id of the decision that it rests on.
    std::string decision;
  };

  // A hash of the source, the task and the agents. With another one, the work starts anew.
  std::string key;
  std::string title;
  Step step = work;
  // How often a worker has run for this task. Each run has a folder of its own.
  int turn = 0;
  // The runs under this key that ended in a rejection.
  int attempts = 0;
  // Of the last rejection or hold.
  std::vector<std::string> reasons;
  std::string question;
  std::vector<Answered> answers;
  // The turn whose patch was the last, or zero.
  int patched_turn = 0;
  // A hash of that patch with its note, if its proof was blocked.
  std::string disproved;
  std::string isolation;
  // Once it is accepted: the patch file within the task's folder, the run's name, and the branch if any.
  std::string patch;
  std::string run;
  std::string branch;

  [[nodiscard]] bool is_finished() const { return step >= accepted; }
};

// "accepted", "rejected" or "held". Work that is not finished counts as held.
std::string_view outcome_of(const MendState& state);

std::filesystem::path task_folder(const std::filesystem::path& record, const std::string& id);
std::filesystem::path turn_folder(const std::filesystem::path& task, int turn);

// A blank state if the folder has none. Throws an InputError that names a damaged file.
MendState read_state(const std::filesystem::path& task);
void write_state(const std::filesystem::path& task, const MendState& state);

}  // namespace assay
