#pragma once

#include <fmt/format.h>

#include <string>
#include <utility>
#include <vector>

#include "base/stopwatch.h"

// What assay says on standard error while it works. A terminal gets a bar that stays below the messages.
namespace assay {

// The minimum number of seconds between two lines about progress, where there is no bar.
constexpr double progress_period = 10;

void tell_text(const std::string& text);

template <class... Args>
void tell(fmt::format_string<Args...> format, Args&&... args) {
  tell_text(fmt::format(format, std::forward<Args>(args)...));
}

// "40 s", "3 min"
std::string rough_duration(double seconds);

// Draws the bar for a piece of work with that share done, and that many seconds left. Returns false where standard
// error is no terminal.
bool draw_progress(const std::string& label, double share, double seconds_left);
void clear_progress();

// Says how far a long job has come.
class Progress {
 public:
  // `unit` is a plural, such as "cases".
  Progress(std::string unit, std::size_t total, double period = progress_period)
      : unit_(std::move(unit)), total_(total), period_(period) {}

  void advance();

 private:
  std::string unit_;
  std::size_t total_;
  double period_;
  std::size_t done_ = 0;
  Stopwatch clock_;
  Stopwatch silence_;
};

// While this lives, the bar is of a whole job of several steps.
class JobProgress {
 public:
  struct Step {
    std::string name;
    double usual_seconds = 0;
  };

  explicit JobProgress(std::vector<Step> steps);
  JobProgress(JobProgress&&) = delete;
  JobProgress& operator=(JobProgress&&) = delete;
  JobProgress(const JobProgress&) = delete;
  JobProgress& operator=(const JobProgress&) = delete;
  ~JobProgress();

  // Begins the first step, or the next.
  void begin_step();

 private:
  std::vector<Step> steps_;
  std::size_t begun_ = 0;
};

}  // namespace assay
