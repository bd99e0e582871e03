#include "judge/crew.h"

#include <atomic>
#include <chrono>
#include <future>

#include "judge/panel.h"
#include "subject/machine.h"

namespace assay {
namespace {

// Starting a process takes about this long, so a quicker round gains nothing from another.
constexpr std::chrono::seconds slow_round{3};
// A process can take a gigabyte or two.
constexpr std::size_t most_processes = 8;

}  // namespace

std::vector<std::vector<Answer>> Crew::answers_to(std::span<const Case> cases) {
  const auto start = std::chrono::steady_clock::now();
  std::vector<std::vector<Answer>> answers(cases.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&](Worker& worker) {
    for (std::size_t i = next++; i < cases.size(); i = next++) {
      if (!cases[i].checks.empty()) answers[i] = worker.run(cases[i], queries_of(cases[i]));
    }
  };
  std::vector<std::future<void>> helping;
  helping.reserve(hands_.size());
  for (std::optional<Worker>& hand : hands_) {
    helping.push_back(std::async(std::launch::async, [&] { work(hand ? *hand : hand.emplace(lead_->subject())); }));
  }
  work(*lead_);
  for (std::future<void>& each : helping) each.get();
  const bool has_room = hands_.size() + 1 < std::min(usable_cpus().size(), most_processes);
  if (has_room && std::chrono::steady_clock::now() - start > slow_round) hands_.emplace_back();
  return answers;
}

}  // namespace assay
