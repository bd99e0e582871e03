#pragma once

#include <chrono>
#include <string>

namespace assay {

// Says on standard error, every ten seconds at most, how far a long job has come.
class Progress {
 public:
  // `unit` is a plural, such as "cases".
  Progress(std::string unit, std::size_t total) : unit_(std::move(unit)), total_(total) {}

  void advance();

 private:
  std::string unit_;
  std::size_t total_;
  std::size_t done_ = 0;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

}  // namespace assay
