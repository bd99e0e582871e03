#include "workflow/verify_timing.h"

#include "subject/entry.h"
#include "workflow/gaps.h"

namespace assay {
namespace {

constexpr std::size_t gaps_explained = 3;
// A quick run has an entry of each regime, since to compile one takes PyTorch many seconds.
constexpr const char* quick_entries = "tebd/n10_chi32,einsum/matmul_256,gates/n14,ode/n2,mlp/width32";
constexpr const char* quick_eager_entries = "descent/n2,mlp/width32";
constexpr const char* quick_ladder = "control/steps1,control/steps2,control/steps4";
constexpr const char* further_rungs = ",control/steps8,mlp/layers2,mlp/layers8,mlp/layers32";
// The rungs take milliseconds where growth is as it should be.
constexpr double rung_seconds = 10;

// A mode that the user wrote stays.
std::vector<Subject> in_mode_if_free(const std::vector<Subject>& subjects, Mode mode) {
  return mapped(subjects, [&](const Subject& each) {
    return each.mode_is_written || each.mode == mode || !each.offers(mode) ? each : each.with_mode(mode);
  });
}

// Those in eager mode, or none unless the first is among them. `are_meant_to` leaves out those that nobody runs so.
std::vector<Subject> eager_ones(std::vector<Subject> subjects, bool are_meant_to) {
  const auto is_out = [&](const Subject& each) {
    return each.mode != Mode::eager || (are_meant_to && !is_meant_to_run_eagerly(each.entry->library.name));
  };
  if (subjects[0].mode_is_written || is_out(subjects[0])) return {};
  std::erase_if(subjects, is_out);
  return subjects;
}

std::vector<Comparison> time_against(const std::vector<Subject>& subjects, const std::vector<Workload>& workloads,
                                     BenchOptions options, Run& run) {
  for (std::size_t i = 1; i < subjects.size(); ++i) options.pairs.emplace_back(0, i);
  return options.pairs.empty() ? std::vector<Comparison>()
                               : comparisons_in(benchmark_into(run, workloads, subjects, options));
}

}  // namespace

std::vector<JobProgress::Step> timing_steps(bool quick) {
  return {{"timing each library in its fastest mode", quick ? 110.0 : 900.0},
          {"timing eager loops", quick ? 20.0 : 400.0},
          {"timing how costs grow", quick ? 25.0 : 90.0},
          {"explaining the largest gap", quick ? 30.0 : 200.0}};
}

void time_against_rivals(const std::vector<Subject>& subjects, const VerifyOptions& options, JobProgress& progress,
                         Run& run) {
  const auto entries = [&](const std::string& spec) {
    return find_workloads(spec, {.seed = options.seed, .quick = true});
  };
  BenchOptions bench{.effort = options.quick ? quick_effort : Effort{}, .seed = options.seed};
  // Only a confirmed gap is a finding.
  bench.effort.confirming_restarts = fewest_restarts;

  progress.begin_step();
  const std::vector<Subject> at_best =
      in_mode_if_free(subjects, subjects[0].mode_is_written ? subjects[0].mode : Mode::best);
  const std::vector<Workload> workloads = entries(options.quick ? quick_entries : "all");
  const std::vector<Comparison> comparisons = time_against(at_best, workloads, bench, run);

  progress.begin_step();
  const std::vector<Subject> eager = eager_ones(subjects, true);
  if (options.quick) {
    time_against(eager, entries(quick_eager_entries), bench, run);
  } else {
    std::array<std::vector<Workload>, 2> others_and_loops;
    for (const Workload& each : workloads) others_and_loops.at(each.regime == eager_regime ? 1 : 0).push_back(each);
    time_against(eager_ones(subjects, false), others_and_loops[1], bench, run);
    time_against(eager, others_and_loops[0], bench, run);
  }

  progress.begin_step();
  time_against(eager.size() > 1 ? eager : at_best,
               entries(std::string(quick_ladder) + (options.quick ? "" : further_rungs)),
               {.effort = quick_effort, .seed = options.seed, .timeout = rung_seconds}, run);

  progress.begin_step();
  explain_gaps(largest_slowdowns(comparisons, options.quick ? 1 : gaps_explained), workloads, at_best,
               {.quick = options.quick, .seed = options.seed}, run);
}

}  // namespace assay
