#include <algorithm>
#include <memory>

#include "base/error.h"
#include "base/json.h"
#include "bench/comparison.h"
#include "bench/measure.h"
#include "cli/command.h"
#include "record/run.h"
#include "report/timings.h"
#include "workflow/keep.h"

namespace assay {
namespace {

struct BenchArguments {
  std::string workload;
  std::vector<std::string> subjects;
  bool list = false;
  bool quick = false;
  // Negative for the effort's own.
  int restarts = -1;
  int threads = 1;
  std::string path = "opt_flops";
};

EinsumPath parse_path(const std::string& name) {
  if (name == "opt_flops") return EinsumPath::opt_flops;
  if (name == "opt_size") return EinsumPath::opt_size;
  throw unknown_name("path", name, {"opt_flops", "opt_size"});
}

Exit list_workloads(const CommonOptions& common) {
  Json list = Json::array();
  for (const TracedName& each : builtin_workloads()) {
    list.push_back({{"name", each.name}, {"quick", each.quick}});
    if (!common.json) fmt::print("{}{}\n", each.name, each.quick ? "  (quick)" : "");
  }
  if (common.json) print_json({{"workloads", list}});
  return Exit::passed;
}

Exit exit_status(const std::vector<Comparison>& comparisons) {
  if (std::ranges::any_of(comparisons, &Comparison::failed)) return Exit::failed;
  if (std::ranges::any_of(comparisons, [](const Comparison& each) { return each.ratio.has_value(); }))
    return Exit::passed;
  fmt::print(stderr, "assay: nothing could be timed\n");
  return Exit::could_not_run;
}

Exit run_bench(const BenchArguments& arguments, const CommonOptions& common) {
  if (arguments.list) {
    if (!arguments.workload.empty()) throw InputError("--list lists the built-in workloads, and takes no WORKLOAD");
    return list_workloads(common);
  }
  if (arguments.workload.empty())
    throw InputError("bench needs a WORKLOAD; 'assay bench --list' shows the built-in ones");
  if (arguments.subjects.size() < 2) throw InputError("bench compares two or more subjects, as in --on torch,jax");
  BenchOptions options{arguments.quick ? quick_effort : Effort{}, arguments.threads, common.seed};
  if (arguments.restarts != -1) options.effort.restarts = arguments.restarts;
  validate(options);
  std::vector<Subject> subjects(arguments.subjects.size());
  std::ranges::transform(arguments.subjects, subjects.begin(), find_subject);
  const auto workloads = find_workloads(arguments.workload, common.seed, arguments.quick, parse_path(arguments.path));
  prepare_record(common.record);

  Run run(common.arguments, common.seed);
  const Benchmark benchmark = measure(workloads, subjects, options);
  for (std::size_t i = 0; i < subjects.size(); ++i) run.add_subject(subjects[i], benchmark.identities[i]);
  std::vector<Comparison> comparisons;
  Json results = Json::array();
  for (const Measurement& measurement : benchmark.measurements) {
    run.add_measurement(measurement_json(measurement));
    for (const Comparison& comparison : compare_with_last(measurement)) {
      comparisons.push_back(comparison);
      results.push_back(comparison_json(comparison));
    }
  }
  const std::filesystem::path folder = keep(run, common.record);
  if (common.json) {
    print_json({{"results", results}, {"run", folder.string()}});
  } else {
    fmt::print("{}", timings_text(comparisons));
  }
  return exit_status(comparisons);
}

Command bench_command() {
  auto arguments = std::make_shared<BenchArguments>();
  return {.name = "bench",
          .summary = "Time workloads on several subjects, with verified outputs and an interval for each ratio",
          .example = "assay bench tebd --on torch,jax",
          .options = {{"--workload,WORKLOAD", &arguments->workload,
                       "A built-in name or suite, a Python file, a case file, or an einsum instance or suite file"},
                      {"--on", &arguments->subjects, "Two or more subjects; the last is the baseline"},
                      {"--list", &arguments->list, "List the built-in workloads"},
                      {"--quick", &arguments->quick, "Take a suite's quick workloads, with fewer restarts and rounds"},
                      {"--restarts", &arguments->restarts, "Processes per subject, 3 or more; -1 for 5, or 3 if quick"},
                      {"--threads", &arguments->threads, "Threads and CPUs that each subject may use"},
                      {"--path", &arguments->path, "An einsum instance's order: opt_flops or opt_size"}},
          .run = [arguments](const CommonOptions& common) { return run_bench(*arguments, common); }};
}

const Registration registration(bench_command);

}  // namespace
}  // namespace assay
