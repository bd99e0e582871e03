#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/stopwatch.h"
#include "mend/config.h"
#include "mend/state.h"
#include "mend/task.h"

namespace assay {

// What all tasks of one run of `mend` share.
struct Shift {
  const MendConfig* config = nullptr;
  const Casebook* book = nullptr;
  // The file of the plan, if there is one.
  std::filesystem::path plan;
  Stopwatch clock;

  [[nodiscard]] double seconds_left() const { return 60 * config->minutes - clock.seconds(); }
};

// Takes the task from wherever it stood to an outcome, or as far as the time allows. A task that was rejected, or that
// could not be proven, starts anew if it `is_named`. Otherwise it needs another source or other agents for that.
MendState supervise(const Task& task, const Shift& shift, bool is_named);

// Makes the answer a decision of the profile, and lets the task go on. Returns the decision's id. Throws an InputError
// unless the task waits for one.
std::string answer_question(const std::filesystem::path& task, const std::string& answer,
                            const std::filesystem::path& profile);

}  // namespace assay
