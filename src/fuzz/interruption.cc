#include "fuzz/interruption.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <string_view>

namespace assay {
namespace {

constexpr std::array caught_signals{SIGINT, SIGTERM};

std::atomic<bool>& interrupted() {
  static constinit std::atomic<bool> flag = false;
  return flag;
}

void note_interruption(int number) {
  std::signal(number, SIG_DFL);
  if (interrupted().exchange(true)) return;
  constexpr std::string_view notice = "\nassay: stopping, and keeping what was found. Ctrl-C again quits at once.\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, notice.data(), notice.size());
}

}  // namespace

void catch_interruption() {
  for (const int number : caught_signals) {
    // A shell has its background jobs ignore Ctrl-C.
    if (std::signal(number, note_interruption) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

bool is_interrupted() { return interrupted(); }

}  // namespace assay
