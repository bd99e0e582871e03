#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "fuzz/generator.h"
#include "fuzz/shrink.h"
#include "judge/panel.h"
#include "record/finding.h"

namespace assay {

struct TriageOptions {
  std::uint64_t seed = 0;
  bool strict = false;
  // Keeps only the failures of checks that another subject passes.
  bool needs_disagreement = false;
};

// One finding before it is confirmed.
struct Suspicion {
  std::size_t subject = 0;
  Finding finding;
  Failure failure;
  // As in `JudgingOptions`.
  std::shared_ptr<const KnownValues> ratios;
};

// Every worker's answer to every query of the case, and their grades in that order.
struct Trial {
  std::vector<Testimony> testimonies;
  std::vector<Verdict> verdicts;
};

Trial try_case(const Case& test, const std::vector<Query>& queries, const std::vector<Worker*>& workers,
               const JudgingOptions& options);

bool timed_out(const Verdict& verdict);
// That of the first floating input.
Dtype main_dtype(const Case& test);

// Shrinks failures in the order in which they came, and keeps one for each op, check, dtype and cause.
class Triage {
 public:
  // One worker for each subject.
  Triage(std::vector<Worker*> workers, const TriageOptions& options)
      : workers_(std::move(workers)), options_(options) {}

  // `number` counts the hunt's cases from 1.
  void consider(const Drawn& drawn, const Trial& trial, Index number);
  // The failures that are still to be shrunk.
  [[nodiscard]] std::size_t backlog() const { return backlog_.size(); }
  // `patience` is that of `shrink`.
  void investigate_next(double patience);

  [[nodiscard]] std::size_t suspicion_count() const { return suspicions_.size(); }
  // The backlog must be empty.
  std::vector<Suspicion> suspicions() &&;

 private:
  // Failures that look alike before they are shrunk.
  struct Sighting {
    std::size_t subject = 0;
    std::string nesting;
    Index first_case = 0;
    Index hits = 0;
    // Its position in `suspicions_`, once it has been investigated.
    std::size_t suspicion = 0;
  };

  [[nodiscard]] bool counts(const Trial& trial, std::size_t position) const;
  std::size_t investigate(const Sighting& sighting, Failure original, double patience);

  std::vector<Worker*> workers_;
  TriageOptions options_;
  std::vector<Sighting> sightings_;
  std::map<std::string, std::size_t> sighting_by_look_;
  // The first failure of each of the last sightings.
  std::deque<Failure> backlog_;
  std::vector<Suspicion> suspicions_;
  std::map<std::string, int> groups_;
  // Both give positions in `suspicions_`. The first has the faults that show on ordinary values.
  std::map<std::string, std::size_t> by_look_;
  std::map<std::string, std::size_t> by_cause_;
};

}  // namespace assay
