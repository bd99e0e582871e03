#include "judge/crew.h"

#include <atomic>
#include <chrono>
#include <future>

#include "base/stopwatch.h"
#include "judge/panel.h"
#include "subject/machine.h"

namespace assay {
namespace {

// Starting a process takes about this long, so less work than that gains nothing from another.
constexpr double start_up_seconds = 2;
// A process can take a gigabyte or two.
constexpr std::size_t most_processes = 8;

}  // namespace

std::vector<std::vector<Answer>> Crew::answers_to(std::span<const Case> cases) {
  const Stopwatch stopwatch;
  if (recruit_.valid() && recruit_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
    hands_.push_back(recruit_.get());
  std::vector<std::vector<Answer>> answers(cases.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&](Worker& worker) {
    for (std::size_t i = next++; i < cases.size(); i = next++) {
      if (!cases[i].checks.empty()) answers[i] = worker.run(cases[i], queries_of(cases[i]));
    }
  };
  std::vector<std::future<void>> helping;
  helping.reserve(hands_.size());
  for (Worker& hand : hands_) helping.push_back(std::async(std::launch::async, work, std::ref(hand)));
  work(*lead_);
  for (std::future<void>& each : helping) each.get();
  const bool has_room = !recruit_.valid() && hands_.size() + 1 < std::min(usable_cpus().size(), most_processes);
  seconds_worked_since_hiring_ += stopwatch.seconds();
  if (has_room && seconds_worked_since_hiring_ > start_up_seconds) {
    recruit_ = std::async(std::launch::async, [lead = lead_] { return lead->another(); });
    seconds_worked_since_hiring_ = 0;
  }
  return answers;
}

Worker& Crew::witness() { return witness_ ? *witness_ : witness_.emplace(lead_->another()); }

}  // namespace assay
