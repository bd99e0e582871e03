#include "record/digest.h"

#include <fmt/format.h>

#include <algorithm>

namespace assay {
namespace {

using FailingTopics = std::map<std::pair<std::size_t, std::string>, FailingTopic>;

bool is_worse(const Verdict& a, const Verdict& b) {
  if (a.grade != b.grade || !a.evidence || !b.evidence) return a.grade > b.grade;
  return a.evidence->digits() < b.evidence->digits();
}

void add_result(FailingTopic& failing, const CheckedCase& test, const CheckResult& result) {
  failing.topic = test.topic;
  failing.tally.add(result.verdict.grade);
  const std::string check = query_text(result.query);
  if (std::ranges::count(failing.checks, check) == 0) failing.checks.push_back(check);
  if (!is_worse(result.verdict, failing.worst.verdict)) return;
  failing.worst = result;
  failing.case_name = test.name;
  failing.case_file = test.file;
}

}  // namespace

Tally Digest::total() const {
  Tally sum;
  for (const auto& [label, tally] : tallies) sum += tally;
  return sum;
}

std::vector<Comparison> Digest::slower() const {
  std::vector<Comparison> found;
  std::ranges::copy_if(comparisons, std::back_inserter(found),
                       [](const Comparison& each) { return each.verdict == Speed::slower; });
  std::ranges::stable_sort(found, std::greater(),
                           [](const Comparison& each) { return each.ratio.value_or(Interval{}).estimate; });
  return found;
}

std::vector<std::pair<std::string, Standing>> Digest::failed_workloads() const {
  std::vector<std::pair<std::string, Standing>> found;
  for (const Comparison& comparison : comparisons) {
    for (const Standing* side : {&comparison.subject, &comparison.baseline}) {
      const auto same = [&](const auto& each) {
        return each.first == comparison.workload && each.second.label == side->label;
      };
      if (!side->has_failure() || std::ranges::any_of(found, same)) continue;
      Standing& failing = found.emplace_back(comparison.workload, *side).second;
      if (const auto trial = std::ranges::find(side->trials, true, &ModeTrial::failed); !side->failed)
        failing.problem = fmt::format("in {} mode, {}", trial->mode, trial->problem);
    }
  }
  return found;
}

Digest digest_of(const RunData& run) {
  std::map<std::size_t, Tally> tallies;
  FailingTopics failures;
  FailingTopics imprecisions;
  for (const CheckedCase& test : run.cases) {
    for (const CheckResult& result : test.results) {
      const std::size_t subject = run.position_of(result.subject);
      tallies[subject].add(result.verdict);
      if (!fails(result.verdict.grade, true)) continue;
      add_result((fails(result.verdict.grade) ? failures : imprecisions)[{subject, test.topic}], test, result);
    }
  }
  for (std::size_t i = 0; run.search && i < run.search->counts.size(); ++i) tallies[i] += run.search->counts[i];
  Digest digest{.control = control_of(run.measurements)};
  for (const auto& [subject, tally] : tallies) digest.tallies.emplace_back(run.subjects.at(subject).label, tally);
  for (const auto& [key, failing] : failures) digest.failures.push_back(failing);
  for (const auto& [key, failing] : imprecisions) digest.imprecisions.push_back(failing);
  for (const Measurement& each : run.measurements) {
    std::ranges::move(comparisons_of(each), std::back_inserter(digest.comparisons));
    if (each.flop_rate == 0) continue;
    Peak& peak = digest.peaks.try_emplace(each.threads, Peak{0, each.bandwidth, 0}).first->second;
    peak = {std::max(peak.flop_rate, each.flop_rate), std::min(peak.least_bandwidth, each.bandwidth),
            std::max(peak.most_bandwidth, each.bandwidth)};
  }
  return digest;
}

std::string query_text(const Query& query) {
  if (nestings(query.check).size() == 1) return std::string(name_of(query.check));
  return fmt::format("{} ({})", name_of(query.check), query.nesting);
}

}  // namespace assay
