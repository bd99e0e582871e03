#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"
#include "base/json.h"
#include "cli/bench_arguments.h"
#include "record/digest.h"
#include "report/explanations.h"
#include "report/tables.h"
#include "report/timings.h"
#include "workflow/gaps.h"
#include "workflow/keep.h"

namespace assay {
namespace {

constexpr int restarts_for_the_gap = 5;

Json summary_json(const Digest& digest, const std::vector<Explanation>& explanations,
                  const std::filesystem::path& folder) {
  Json output{{"causes", causes_json(explanations)},
              {"results", Json::array()},
              {"explanations", Json::array()},
              {"run", folder.string()}};
  for (const Comparison& each : digest.comparisons) output["results"].push_back(comparison_json(each));
  for (const Explanation& each : explanations)
    output["explanations"].emplace_back(stored_json(each))["sentence"] = explanation_sentence(each);
  return output;
}

std::string no_gap_sentence(const Comparison& each) {
  if (!each.ratio) return fmt::format("{} has no ratio to explain: {}", each.workload, each.reason);
  return fmt::format("There is no gap to explain on {}: {} takes {} times as long as {} ({} to {}), which is {}.",
                     each.workload, each.subject.label, ratio_text(each.ratio->estimate), each.baseline.label,
                     ratio_text(each.ratio->low), ratio_text(each.ratio->high), name_of(each.verdict));
}

Exit run_explain(const BenchArguments& arguments, const CommonOptions& common) {
  if (arguments.on.size() != 2) throw InputError("explain compares two subjects, as in --on tenferro,torch");
  const std::vector<Subject> subjects = arguments.subjects();
  const std::vector<BenchOptions> settings = arguments.bench_options(common);
  if (settings.size() > 1) throw InputError("explain takes one number of threads");
  BenchOptions options = settings[0];
  // The experiments' own restarts confirm the gap.
  options.effort.confirming_restarts = 0;
  options.journal_folder.clear();
  if (arguments.restarts == -1) options.effort.restarts = std::min(options.effort.restarts, restarts_for_the_gap);
  const std::vector<Workload> workloads = arguments.workloads(options, subjects.size());
  Run run = begin_run(common);

  const Benchmark benchmark = benchmark_into(run, workloads, subjects, options);
  std::vector<Comparison> gaps = comparisons_in(benchmark);
  std::erase_if(gaps, [](const Comparison& each) { return !is_gap(each.verdict); });
  const int failures =
      explain_gaps(gaps, workloads, subjects,
                   {arguments.quick, common.seed, arguments.restarts, arguments.timeout, !arguments.quick}, run) +
      explain_overruns(benchmark, workloads, subjects, options, run);
  const std::filesystem::path folder = keep(run, common.record);
  const Digest digest = digest_of(run.read_back());
  std::vector<std::string> parts;
  for (const Comparison& each : digest.comparisons) {
    if (!is_gap(each.verdict) && std::ranges::count(run.data().explanations, each.content, &Explanation::content) == 0)
      parts.push_back(text_table({{no_gap_sentence(each)}}));
  }
  for (const Explanation& each : run.data().explanations) parts.push_back(explanation_text(each, folder));
  common.json ? print_json(summary_json(digest, run.data().explanations, folder))
              : fmt::print("{}", fmt::join(parts, "\n"));
  const Exit status = exit_status(digest.comparisons);
  return status == Exit::passed && failures > 0 ? Exit::could_not_run : status;
}

const Registration explain_command(run_explain, [](BenchArguments& arguments) -> Command {
  return {
      .name = "explain",
      .summary = "Find by experiment why one subject is slower than another",
      .example = "assay explain gates/n14 --on torch,tenferro",
      .options = {{"WORKLOAD", &arguments.workload, "As for bench. Each workload with a gap is explained"},
                  of_subjects({"--on", &arguments.on, "The subject and its baseline", true}),
                  {"--quick", &arguments.quick, "Take fewer restarts and rounds, and no profile"},
                  {"--restarts", &arguments.restarts, "Processes per subject, 3 or more; -1 for 5, or 3 if quick"},
                  {"--threads", &arguments.threads, "The threads and CPUs for each subject, or 'all'; by default 1"},
                  {"--path", &arguments.paths, "The order of an einsum instance: opt_flops or opt_size"},
                  {"--timeout", &arguments.timeout, "Seconds for preparing or for a batch"}}};
});

}  // namespace
}  // namespace assay
