#pragma once

#include <functional>
#include <vector>

#include "judge/panel.h"

namespace assay {

// Starts one worker for each subject, and installs those that need it. Throws an InputError if one is named twice.
std::vector<Worker> start_workers(const std::vector<Subject>& subjects);

// Receives a case's position and its results, by worker and then by query.
using ResultSink = std::function<void(std::size_t, std::vector<CheckResult>)>;

// Grades the answers to the case at a position. It is called from several threads.
using Grader = std::function<std::vector<Verdict>(std::size_t, const std::vector<Testimony>&)>;

// Puts each case's queries to each worker and grades the answers, on all cores. `sink` hears of the cases in order.
void examine(const std::vector<Case>& cases, std::vector<Worker>& workers, const JudgingOptions& options,
             const ResultSink& sink);
void examine(const std::vector<Case>& cases, std::vector<Worker>& workers, const Grader& grader,
             const ResultSink& sink);

}  // namespace assay
