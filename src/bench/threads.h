#pragma once

#include <map>
#include <set>

#include "bench/measurement.h"

namespace assay {

// The threads of a process and of its descendants, with their times since they started.
struct ThreadSnapshot {
  // With threads and children that have ended.
  double cpu = 0;
  // By thread id.
  std::map<int, ThreadTime> threads;
  // Where any of them may run.
  std::set<int> cpus;
  bool any_runnable = false;
};

// Empty for a process that is gone. Throws a RunError where the system keeps no such times.
ThreadSnapshot snapshot_threads(int pid);

void pin_this_thread(int cpu);

}  // namespace assay
