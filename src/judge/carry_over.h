#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "judge/panel.h"

// A subject may keep something from one case that makes it fail a later one. That is one fault, whatever ops it hits.
namespace assay {

// What stands in place of an op in the finding.
constexpr std::string_view carry_over_topic = "carry-over";

// Bit for bit.
bool is_same(const Answer& a, const Answer& b);

// Grades all testimonies of one case.
using Regrade = std::function<std::vector<Verdict>(const std::vector<Testimony>&)>;

// Asks `second` what `worker` failed, and puts a fresh process's answers and their verdicts in place of those that
// earlier cases spoilt. It notes the first such case as the worker's `carry_over`. A failure that no earlier cases
// bring back stays as it is. `before` has cases that may have been asked earlier. `second` may be `worker`.
void remove_carry_over(const Case& test, std::span<const Case> before, Worker& worker,
                       const std::function<Worker&()>& second, const Regrade& regrade,
                       std::vector<Testimony>& testimonies, std::vector<Verdict>& verdicts);

// The case with one check, and with as few earlier cases as make a fresh process fail it. Nothing if none do.
std::optional<CarryOver> with_earlier_cases(const Case& test, const Query& query, std::span<const Case> before,
                                            Worker& worker, const std::function<bool(const Answer&)>& is_failure);

struct CarriedOver {
  Case test;
  CheckResult result;
};

// Grades the `carry_over` of each worker that has one. Whoever calls `examine` reports these too.
std::vector<CarriedOver> carry_overs(std::span<Worker> workers, const JudgingOptions& options);

}  // namespace assay
