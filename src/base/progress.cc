#include "base/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <optional>

namespace assay {
namespace {

constexpr const char* erase_line = "\r\x1b[K";

// The step of a job that is under way.
struct JobStep {
  std::string name;
  Stopwatch job_clock;
  Stopwatch clock;
  double usual_seconds = 0;
  double later_seconds = 0;
};

struct Screen {
  std::mutex mutex;
  // Empty while none is shown.
  std::string bar;
  std::optional<JobStep> step;
};

Screen& screen() {
  static Screen one;
  return one;
}

// Zero where standard error is no terminal that can redraw a line.
std::size_t terminal_columns() {
  constexpr std::size_t usual = 80;
  const char* kind = std::getenv("TERM");
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || (kind != nullptr && std::string_view(kind) == "dumb")) return 0;
  return size.ws_col > 0 ? size.ws_col : usual;
}

}  // namespace

void tell_text(const std::string& text) {
  const std::scoped_lock lock(screen().mutex);
  fmt::print(stderr, "{}{}{}", screen().bar.empty() ? "" : erase_line, text, screen().bar);
}

std::string rough_duration(double seconds) {
  return seconds < 90 ? fmt::format("{:.0f} s", seconds) : fmt::format("{:.0f} min", seconds / 60);
}

bool draw_progress(const std::string& label, double share, double seconds_left) {
  constexpr std::size_t cells = 24;
  const std::size_t columns = terminal_columns();
  if (columns == 0) return false;
  const std::scoped_lock lock(screen().mutex);
  const std::optional<JobStep>& step = screen().step;
  if (step) {
    // A step may have more pieces of work to come.
    seconds_left =
        std::max(seconds_left, (1 - share) * (step->usual_seconds - step->clock.seconds())) + step->later_seconds;
    share = step->job_clock.seconds() / (step->job_clock.seconds() + seconds_left);
  }
  const auto filled = static_cast<std::size_t>(std::clamp(share, 0.0, 1.0) * cells);
  std::string bar = fmt::format("[{:-<{}}] about {} left, {}", std::string(filled, '#'), cells,
                                rough_duration(seconds_left), step ? step->name : label);
  bar.resize(std::min(bar.size(), columns - 1));
  if (bar != screen().bar) fmt::print(stderr, "{}{}", erase_line, screen().bar = bar);
  return true;
}

void clear_progress() {
  const std::scoped_lock lock(screen().mutex);
  if (!screen().step && !std::exchange(screen().bar, "").empty()) fmt::print(stderr, erase_line);
}

void Progress::advance() {
  const double share = static_cast<double>(++done_) / static_cast<double>(total_);
  // Work that is short needs no bar.
  if (clock_.seconds() >= 1 && draw_progress(unit_, share, clock_.seconds() * (1 / share - 1))) {
    if (done_ == total_) clear_progress();
  } else if (silence_.seconds() >= period_) {
    silence_ = {};
    tell("assay: {} of {} {}\n", done_, total_, unit_);
  }
}

JobProgress::JobProgress(std::vector<Step> steps) : steps_(std::move(steps)) {
  const std::scoped_lock lock(screen().mutex);
  screen().step.emplace();
}

JobProgress::~JobProgress() {
  {
    const std::scoped_lock lock(screen().mutex);
    screen().step.reset();
  }
  clear_progress();
}

void JobProgress::begin_step() {
  const Step& step = steps_.at(begun_++);
  double later = 0;
  for (std::size_t i = begun_; i < steps_.size(); ++i) later += steps_[i].usual_seconds;
  {
    const std::scoped_lock lock(screen().mutex);
    screen().step = {step.name, screen().step.value().job_clock, {}, step.usual_seconds, later};
  }
  tell("assay: step {} of {}: {}; about {} left in all\n", begun_, steps_.size(), step.name,
       rough_duration(step.usual_seconds + later));
  draw_progress("", 0, step.usual_seconds);
}

}  // namespace assay
