#pragma once

#include <chrono>
#include <map>
#include <set>

#include "bench/threads.h"

namespace assay {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// Adds up what the threads of one process do in its turns.
class Auditor {
 public:
  void begin_turn(int pid);
  void end_turn(int pid);

  [[nodiscard]] Audit audit() const;

 private:
  ThreadSnapshot before_;
  Stopwatch turn_;
  double wall_ = 0;
  double cpu_ = 0;
  std::map<int, ThreadTime> threads_;
  std::set<int> cpus_;
};

// Thread pools spin for a while after their last call. False if the process still runs after several seconds.
bool wait_until_idle(int pid);

}  // namespace assay
