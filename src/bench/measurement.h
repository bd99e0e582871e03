#pragma once

#include <array>
#include <complex>
#include <optional>
#include <string>
#include <vector>

#include "bench/demand.h"
#include "host/threads.h"
#include "judge/answer.h"
#include "judge/verdict.h"
#include "worker/traced_file.h"

namespace assay {

// What a worker's threads did during its turns, in seconds.
struct ThreadUse {
  double wall = 0;
  // The CPU time of all threads, those that have ended included.
  double cpu = 0;
  std::vector<ThreadTime> threads;
  // How many CPUs those threads were free to run on.
  int cpus = 0;
};

// One workload in one process.
struct Samples {
  // Compiling or preparing, and the first call.
  double prepare_seconds = 0;
  // The number of calls in each timed batch.
  int calls = 1;
  // Seconds per call, one for each round.
  std::vector<double> seconds;
  ThreadUse thread_use;
  // How far the process's memory rose above its level before the workload was loaded.
  double peak_bytes = 0;
  // The page faults in one call.
  double page_faults = 0;
};

struct Observation {
  Expectation expected;
  // The output that was farthest from the expected value, over the restarts.
  std::complex<double> got;

  [[nodiscard]] bool holds() const { return std::abs(got - expected.value) <= expected.tolerance; }
};

// What a workload can cost a subject.
enum class Cost : std::uint8_t { time, preparation, memory };

constexpr std::array all_costs{Cost::time, Cost::preparation, Cost::memory};
constexpr std::array<std::string_view, 3> cost_names{"time", "preparation", "memory"};
inline std::string_view name_of(Cost cost) { return cost_names.at(static_cast<std::size_t>(cost)); }

// A limit at which assay ended the process.
struct Overrun {
  Cost cost = Cost::time;
  // The seconds that a call or the preparing took at least, or the bytes.
  double least = 0;
};

// How one of a subject's modes did in the restart that chose the best.
struct ModeTrial {
  std::string mode;
  // Why it could not be chosen. It then has no times.
  std::string problem;
  // Whether it crashed or gave a wrong output. Running over a limit is neither.
  bool failed = false;
  // Whether it ran out of time or memory, and so may be faster than the chosen one.
  bool is_over_limit = false;
  double seconds = 0;
  double prepare_seconds = 0;

  // Whether the library has the program in this mode, and yet gave no time.
  [[nodiscard]] bool is_untimed() const { return failed || is_over_limit; }
};

// One subject on one workload. It ends early where the subject failed.
struct Series {
  std::string subject;
  Answer::Status status = Answer::ok;
  std::string reason;
  // Whether its threads kept running between its turns.
  bool restless = false;
  // The worst verdict on its outputs, over the restarts. Absent where no outputs came.
  std::optional<Verdict> verification;
  bool all_zero = false;
  std::vector<Observation> observations;
  // Restart r and round k of every series of a measurement were taken side by side.
  std::vector<Samples> restarts;
  // Why it could not be timed, where that is no failure of the subject.
  std::string obstacle;
  std::optional<Overrun> overrun;
  // The mode that it ran in. Empty for a subject that has but one, and in older measurements.
  std::string mode;
  // For the mode `best`, each mode that it was chosen from.
  std::vector<ModeTrial> trials;
  // What preparing took before the library had the compiled code on disk, perhaps in an earlier run. Zero where it
  // keeps none.
  double first_prepare_seconds = 0;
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
  // The subjects to compare. Empty for each subject against the last.
  std::vector<Pair> pairs;
  // The restarts that give the ratios. Any later ones only confirm a gap. Zero for all.
  int planned_restarts = 0;
  Demand demand;
  // The machine's limits for this workload, in operations and in bytes a second. Zero where they were not measured.
  double flop_rate = 0;
  double bandwidth = 0;
  // For each restart, the seconds of the control kernel before and after.
  std::vector<std::pair<double, double>> control;
};

}  // namespace assay
