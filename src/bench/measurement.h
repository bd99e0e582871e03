#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/json_fwd.h"
#include "bench/demand.h"
#include "judge/verdict.h"
#include "subject/answer.h"
#include "subject/traced_file.h"

namespace assay {

struct ThreadTime {
  double running = 0;
  // Ready to run, but without a CPU.
  double waiting = 0;
};

// What a worker's threads did during its turns, in seconds.
struct Audit {
  double wall = 0;
  // Of all threads, those that have ended included.
  double cpu = 0;
  std::vector<ThreadTime> threads;
  // How many CPUs those threads were free to run on.
  int cpus = 0;
};

// One workload in one process.
struct Samples {
  // Compiling or preparing, and the first call.
  double prepare_seconds = 0;
  // In each batch.
  int calls = 1;
  // Seconds per call, one for each round.
  std::vector<double> seconds;
  Audit audit;
  // How far the process's memory rose above its level before the workload was loaded.
  double peak_bytes = 0;
  // In one call.
  double page_faults = 0;
};

struct Observation {
  Expectation expected;
  // The farthest from the expected value, over the restarts.
  std::complex<double> got;

  [[nodiscard]] bool holds() const { return std::abs(got - expected.value) <= expected.tolerance; }
};

// One subject on one workload. It ends early where the subject failed.
struct Series {
  std::string subject;
  Answer::Status status = Answer::ok;
  std::string reason;
  // Whether its threads kept running between its turns.
  bool restless = false;
  // The worst over the restarts. Absent where no outputs came.
  std::optional<Verdict> verification;
  bool all_zero = false;
  std::vector<Observation> observations;
  // Restart r and round k of every series of a measurement were taken side by side.
  std::vector<Samples> restarts;
  // Why it could not be timed, where that is no fault of the subject.
  std::string obstacle;
};

// The positions of a subject and of its baseline.
using Pair = std::pair<std::size_t, std::size_t>;

// What was measured on one workload. It holds no verdict on speed.
struct Measurement {
  std::string workload;
  // The `content_hash` of the case.
  std::string content;
  int threads = 1;
  std::vector<int> cpus;
  // In the order of the subjects.
  std::vector<Series> series;
  std::string regime;
  // Empty for each subject against the last.
  std::vector<Pair> pairs;
  // The restarts that give the ratios. Any later ones only confirm a gap. Zero for all.
  int planned_restarts = 0;
  Demand demand;
  // The machine's limits for this workload, a second. Zero where they were not measured.
  double flop_rate = 0;
  double bandwidth = 0;
  // For each restart, the seconds of the control kernel before and after.
  std::vector<std::pair<double, double>> control;
};

// The format is in docs/benchmarks.md. The reader throws an InputError.
Json measurement_json(const Measurement& measurement);
Measurement read_measurement(const Json& json);

Json observation_json(const Observation& observation);

}  // namespace assay
