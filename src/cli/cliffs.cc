#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/json.h"
#include "base/progress.h"
#include "bench/speed_hunt.h"
#include "cli/bench_arguments.h"
#include "cli/grading.h"
#include "report/gap_text.h"
#include "workflow/gaps.h"
#include "workflow/keep.h"

namespace assay {
namespace {

struct CliffsArguments {
  BenchArguments bench{.quick = true};
  double seconds = 120;
  bool stops_at_first = false;
};

Exit run_cliffs(const CliffsArguments& arguments, const CommonOptions& common) {
  if (arguments.bench.on.size() != 2) throw InputError("cliffs compares two subjects, as in --on tenferro,torch");
  if (!std::isfinite(arguments.seconds) || arguments.seconds <= 0) throw InputError("--seconds must be positive");
  // A library may be hunted against itself, to see that nothing is found.
  const std::array subjects{find_subject(arguments.bench.on[0]), find_subject(arguments.bench.on[1])};
  BenchOptions options = arguments.bench.bench_options(common).at(0);
  options.journal_folder.clear();
  Run run = begin_run(common);
  // The rows that leave a suspect neither confirmed nor cleared.
  std::vector<Comparison> invalid;
  // A suspect's top rung may never finish, and the usual time-out would spend much of the hunt on it.
  BenchOptions confirming = options;
  confirming.timeout = std::min(hunting_timeout(subjects[0], options), hunting_timeout(subjects[1], options));
  const auto confirm = [&](const std::vector<Workload>& workloads) {
    const Benchmark benchmark = benchmark_into(run, workloads, {subjects.begin(), subjects.end()}, confirming);
    const std::vector<Gap> gaps = unusual_gaps_in(benchmark.measurements);
    for (const Gap& gap : gaps) tell("assay: {}\n", gap_title(gap, gap.slower, gap.faster));
    for (const Comparison& each : gaps.empty() ? comparisons_in(benchmark) : std::vector<Comparison>()) {
      if (each.ratio) continue;
      tell("assay: {}: {}\n", each.workload, last_lines(each.reason, 1));
      invalid.push_back(each);
    }
    return !gaps.empty();
  };
  const SpeedHunt hunt = hunt_growth(subjects, options, {arguments.seconds, arguments.stops_at_first}, confirm);
  const std::vector<Measurement>& measurements = run.data().measurements;
  const std::size_t found = unusual_gaps_in(measurements).size();
  Json output = gaps_json(measurements);
  output.update({{"programs", hunt.ladders}, {"suspects", hunt.suspects}, {"seconds", hunt.seconds}, {"run", nullptr}});
  if (!measurements.empty()) output["run"] = keep(run, common.record).string();
  if (common.json) {
    print_json(output);
  } else {
    fmt::print("{} programs were grown in {:.0f} s. {} were suspect, and their benchmarks show {} gaps.\n{}",
               hunt.ladders, hunt.seconds, hunt.suspects, found, gaps_text(measurements));
  }
  if (found > 0 || std::ranges::any_of(invalid, &Comparison::failed)) return Exit::failed;
  if (!invalid.empty()) return fall_short(fmt::format("the suspect {} has no ratio", invalid[0].workload));
  return hunt.ladders > 0 ? Exit::passed : fall_short("no program could be timed at three sizes on both subjects");
}

const Registration cliffs_command(run_cliffs, [](CliffsArguments& arguments) -> Command {
  return {.name = "cliffs",
          .summary = "Grow random programs, to find where one subject's cost grows faster than another's",
          .example = "assay cliffs --on tenferro,torch --seconds 60",
          .options = {of_subjects({"--on", &arguments.bench.on, "The two subjects", true}),
                      {"--seconds", &arguments.seconds, "How long to search"},
                      {"--first", &arguments.stops_at_first, "Stop at the first program that shows a gap"},
                      {"--timeout", &arguments.bench.timeout, "Seconds for preparing or for a batch"}}};
});

}  // namespace
}  // namespace assay
