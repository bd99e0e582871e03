#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "report/history.h"
#include "report/html.h"

namespace assay {

// The dashboard's pages, which all lie in one folder. A large record has many, so each is handed on when it is done.
using PageSink = std::function<void(const std::string& file, const std::string& title, const Html& body)>;

// What may be set beside each other in time: ratios of one pair of subjects, on one machine.
struct Pairing {
  std::string subject;
  std::string baseline;
  int threads = 1;
  std::string machine;

  auto operator<=>(const Pairing&) const = default;
  [[nodiscard]] std::string text() const;
};

// By workload and pairing, oldest first.
using Timeline = std::vector<std::pair<const RunSummary*, const TimedEntry*>>;
using Timelines = std::map<std::string, std::map<Pairing, Timeline>>;
Timelines timelines_of(const History& history);

std::string finding_page(const TrackedFinding& finding);
std::string entry_page(const std::string& workload);
// Its sentence and its chart.
Html explanation_html(const Explanation& explanation);
// A row for each pairing and regime, from each workload's latest ratio.
Html regimes_html(const Timelines& timelines);

// The overview, the list, and a page for each.
void write_finding_pages(const History& history, const Timelines& timelines, const PageSink& sink);
// Ratios against size and against time, and the causes.
void write_speed_pages(const History& history, const Timelines& timelines, const PageSink& sink);
// The matrix of ops, and what was not checked. `workloads` are the built-in ones.
void write_coverage_pages(const History& history, const Timelines& timelines, const std::vector<std::string>& workloads,
                          const PageSink& sink);

}  // namespace assay
