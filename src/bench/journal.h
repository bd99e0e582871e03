#pragma once

#include <filesystem>
#include <vector>

#include "bench/measurement.h"

namespace assay {

// The measurements of a run that has not ended, a line for each step. An empty path keeps nothing.
class Journal {
 public:
  explicit Journal(std::filesystem::path file) : file_(std::move(file)) {}

  // Replaces each measurement by its last state in the file. Returns whether there was a file.
  bool restore(std::vector<Measurement>& measurements) const;
  // Starts the file anew, from that state.
  void open(const std::vector<Measurement>& measurements) const;
  void append(std::size_t position, const Measurement& measurement) const;

 private:
  std::filesystem::path file_;
};

}  // namespace assay
