#pragma once

#include <atomic>
#include <thread>

namespace assay {

// In bytes. Both are zero for a process that is gone.
double resident_memory(int pid);
double peak_memory(int pid);
// Makes the peak start from the present.
void reset_peak_memory(int pid);

// Of all its threads since it started, without those that read a disk.
double page_faults(int pid);

// While it lives, it kills the process if that holds more than `limit` bytes.
class MemoryGuard {
 public:
  MemoryGuard(int pid, double limit);

  [[nodiscard]] bool has_struck() const { return has_struck_; }

 private:
  std::atomic<bool> has_struck_ = false;
  std::jthread watcher_;
};

}  // namespace assay
