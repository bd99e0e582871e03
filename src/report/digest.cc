#include "report/digest.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/json.h"

namespace assay {
namespace {

using Troubles = std::map<std::pair<std::size_t, std::string>, Trouble>;

bool is_worse(const Verdict& a, const Verdict& b) {
  if (a.grade != b.grade || !a.evidence || !b.evidence) return a.grade > b.grade;
  return a.evidence->digits() < b.evidence->digits();
}

void note(Trouble& trouble, const Json& test, const CheckResult& result) {
  trouble.topic = test["topic"];
  trouble.tally.add(result.verdict.grade);
  const std::string check = query_text(result.query);
  if (std::ranges::count(trouble.checks, check) == 0) trouble.checks.push_back(check);
  if (!is_worse(result.verdict, trouble.worst.verdict)) return;
  trouble.worst = result;
  trouble.case_name = test["name"];
  trouble.case_file = test.value("file", "");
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
      if (side->failed && std::ranges::none_of(found, same)) found.emplace_back(comparison.workload, *side);
    }
  }
  return found;
}

Digest digest_of(const Json& run) {
  std::vector<std::string> labels;
  for (const Json& subject : run["subjects"]) labels.push_back(subject["label"]);
  std::map<std::size_t, Tally> tallies;
  Troubles failures;
  Troubles imprecisions;
  for (const Json& test : run["cases"]) {
    for (const Json& stored : test["results"]) {
      const CheckResult result = read_result(stored);
      const auto subject = static_cast<std::size_t>(std::ranges::find(labels, result.subject) - labels.begin());
      tallies[subject].add(result.verdict);
      if (!fails(result.verdict.grade, true)) continue;
      note((fails(result.verdict.grade) ? failures : imprecisions)[{subject, test["topic"]}], test, result);
    }
  }
  const Json searched = run.value(Json::json_pointer("/search/counts"), Json::array());
  for (std::size_t i = 0; i < searched.size(); ++i) tallies[i] += Tally(searched[i]);
  Digest digest;
  for (const auto& [subject, tally] : tallies) digest.tallies.emplace_back(labels.at(subject), tally);
  for (const auto& [key, trouble] : failures) digest.failures.push_back(trouble);
  for (const auto& [key, trouble] : imprecisions) digest.imprecisions.push_back(trouble);
  std::vector<Measurement> measurements;
  for (const Json& stored : run["measurements"])
    std::ranges::move(comparisons_of(measurements.emplace_back(read_measurement(stored))),
                      std::back_inserter(digest.comparisons));
  for (const Json& stored : run.value("explanations", Json::array()))
    digest.explanations.push_back(read_explanation(stored));
  digest.control = control_of(measurements);
  for (const Measurement& each : measurements) {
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
