#include "workflow/gaps.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/progress.h"
#include "bench/best_mode.h"
#include "explain/explain.h"
#include "report/explanations.h"
#include "report/flame_graph.h"

namespace assay {
namespace {

void add_inquiry(Inquiry inquiry, Run& run) {
  Explanation& explanation = inquiry.explanation;
  const std::string chart = chart_file(run.data().explanations.size());
  const auto beside_chart = [&](const std::string& name, std::string content) {
    std::string file = std::filesystem::path(chart).replace_filename(name);
    run.add_file(file, std::move(content));
    return file;
  };
  for (const std::size_t side : {0, 1}) {
    if (inquiry.stacks[side].empty()) continue;
    explanation.profiles[side].flame_graph =
        beside_chart(side == 0 ? "subject.svg" : "baseline.svg",
                     flame_graph(explanation.subjects[side] + " on " + explanation.workload, inquiry.stacks[side]));
  }
  if (explanation.smallest) explanation.smallest->file = beside_chart("smallest.json", inquiry.smallest_case);
  if (!explanation.overrun) run.add_file(chart, causes_chart(explanation));
  run.data().explanations.push_back(std::move(explanation));
}

// Returns 1 where it was not.
int add_inquiry_if_possible(const Case& test, const Both<Subject>& sides, const std::function<Inquiry()>& inquire,
                            Run& run) {
  tell("assay: explaining {}, {} against {}\n", last_lines(test.name, 1), sides[0].label, sides[1].label);
  try {
    add_inquiry(inquire(), run);
    return 0;
  } catch (const std::runtime_error& error) {
    tell("assay: this gap stays unexplained: {}\n", error.what());
    return 1;
  }
}

Subject measured(const std::vector<Subject>& subjects, const std::string& label, const std::string& mode) {
  return in_measured_mode(*std::ranges::find(subjects, label, &Subject::label), mode);
}

const Case& case_with(const std::string& content, const std::vector<Workload>& workloads) {
  return std::ranges::find(workloads, content, [](const Workload& each) { return content_hash(each.test); })->test;
}

}  // namespace

Benchmark benchmark_into(Run& run, const std::vector<Workload>& workloads, const std::vector<Subject>& subjects,
                         const BenchOptions& options) {
  Benchmark benchmark = measure(workloads, subjects, options);
  for (std::size_t i = 0; i < subjects.size(); ++i) run.add_subject(subjects[i], benchmark.identities[i]);
  std::ranges::copy(benchmark.measurements, std::back_inserter(run.data().measurements));
  std::set<std::string> of_findings;
  for (const Gap& gap : gaps_in(benchmark.measurements)) {
    for (const Gap::Entry& entry : gap.is_shown == true ? gap.entries : std::vector<Gap::Entry>())
      of_findings.insert(entry.content);
  }
  for (std::size_t i = 0; i < workloads.size(); ++i) {
    const std::string& content = benchmark.measurements[i].content;
    if (!workloads[i].stored.empty() && of_findings.contains(content)) run.add_program(content, workloads[i].stored);
  }
  return benchmark;
}

std::vector<Comparison> comparisons_in(const Benchmark& benchmark) {
  std::vector<Comparison> comparisons;
  for (const Measurement& measurement : benchmark.measurements)
    std::ranges::move(comparisons_of(measurement), std::back_inserter(comparisons));
  return comparisons;
}

std::vector<Comparison> largest_slowdowns(std::vector<Comparison> comparisons, std::size_t count) {
  std::erase_if(comparisons, [](const Comparison& each) {
    return each.verdict != Speed::slower || (each.confirmation && !each.is_confirmed());
  });
  std::ranges::stable_sort(comparisons, std::greater(), [](const Comparison& each) { return each.ratio->estimate; });
  std::set<std::string> seen;
  std::erase_if(comparisons, [&](const Comparison& each) { return !seen.insert(each.workload).second; });
  comparisons.resize(std::min(count, comparisons.size()));
  return comparisons;
}

int explain_gaps(const std::vector<Comparison>& gaps, const std::vector<Workload>& workloads,
                 const std::vector<Subject>& subjects, const ExplainOptions& options, Run& run) {
  BenchOptions bench{.effort = options.quick ? quick_explaining_effort : explaining_effort,
                     .seed = options.seed,
                     .timeout = options.timeout};
  if (options.restarts > 0) bench.effort.restarts = options.restarts;
  int failures = 0;
  for (const Comparison& gap : gaps) {
    bench.threads = gap.threads;
    const Both<Subject> sides{measured(subjects, gap.subject.label, gap.subject.mode),
                              measured(subjects, gap.baseline.label, gap.baseline.mode)};
    const Case& test = case_with(gap.content, workloads);
    failures +=
        add_inquiry_if_possible(test, sides, [&] { return explain(test, sides, bench, options.profiles); }, run);
  }
  return failures;
}

int explain_overruns(const Benchmark& benchmark, const std::vector<Workload>& workloads,
                     const std::vector<Subject>& subjects, const BenchOptions& options, Run& run) {
  int failures = 0;
  for (const Gap& gap : unusual_gaps_in(benchmark.measurements)) {
    if (!gap.is_lower_bound || gap.is_growth()) continue;
    const Both<Subject> sides{measured(subjects, gap.slower, gap.modes[0]),
                              measured(subjects, gap.faster, gap.modes[1])};
    const Case& test = case_with(gap.entry().content, workloads);
    failures += add_inquiry_if_possible(test, sides, [&] { return explain_overrun(test, sides, gap, options); }, run);
  }
  return failures;
}

}  // namespace assay
