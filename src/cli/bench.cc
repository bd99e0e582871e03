#include <fmt/ranges.h>

#include "base/json.h"
#include "base/lists.h"
#include "bench/calibration.h"
#include "bench/validity.h"
#include "cli/bench_arguments.h"
#include "report/gap_text.h"
#include "report/timings.h"
#include "subject/label.h"
#include "workflow/finder.h"
#include "workflow/gaps.h"
#include "workflow/keep.h"

namespace assay {
namespace {

constexpr double narrowing_seconds = 20;

Exit list(const BenchArguments& arguments, const CommonOptions& common) {
  Json workloads = Json::array();
  for (const TracedName& each :
       list_workloads(arguments.workload.empty() ? "all" : arguments.workload, arguments.quick)) {
    workloads.push_back({{"name", each.name}, {"quick", each.quick}, {"regime", each.regime}});
    if (!common.json) fmt::print("{:40} {}{}\n", each.name, each.regime, each.quick ? " (quick)" : "");
  }
  if (common.json) print_json({{"workloads", workloads}});
  return Exit::passed;
}

Exit check(const BenchArguments& arguments, const CommonOptions& common) {
  const std::vector<Subject> subjects = arguments.subjects();
  const BenchOptions options = arguments.bench_options(common).back();
  Json results = Json::array();
  Table table{{"Workload", "Subject", "Outputs"}};
  bool has_failed = false;
  bool has_verified = false;
  for (const Measurement& each :
       measure(arguments.workloads(options, subjects.size()), subjects, options).measurements) {
    for (std::size_t i = 0; i < subjects.size(); ++i) {
      const std::optional<Flaw> flaw = flaw_of(each.series[i], each.threads);
      const Verdict verdict = each.series[i].verification.value_or(Verdict{});
      has_failed |= (flaw && flaw->is_failure) || std::ranges::any_of(each.series[i].trials, &ModeTrial::failed);
      has_verified |= !flaw;
      Json& result = results.emplace_back(standing_json(standing_of(each, i)));
      result.update({{"workload", each.workload},
                     {"subject", subjects[i].label},
                     {"problem", flaw ? Json(flaw->reason) : Json()}});
      table.push_back({each.workload, subjects[i].label,
                       flaw ? flaw->reason : fmt::format("{} ({})", name_of(verdict.grade), name_of(verdict.basis))});
    }
  }
  common.json ? print_json({{"results", results}}) : fmt::print("{}", text_table(table));
  return has_failed ? Exit::failed : has_verified ? Exit::passed : Exit::could_not_run;
}

// A subject without a mode runs op by op, which a reader may take for the library at its best.
std::string eager_remark(const std::vector<Subject>& subjects) {
  std::vector<std::string> lines;
  for (const Subject& each : subjects) {
    const bool has_best = std::ranges::count(subjects, each.label + ":best", &Subject::label) > 0;
    if (each.modes.size() > 1 && !parse_label(each.label).mode && !each.is_kernel() && !has_best)
      add_once(lines, fmt::format("{0} ran in {1} mode, which may not be its fastest. For that, name {0}:best.\n",
                                  each.label, name_of(each.mode)));
  }
  return fmt::format("{}", fmt::join(lines, ""));
}

void print_timings(const RunData& run, const Digest& digest, const std::vector<Subject>& calibrated,
                   const std::filesystem::path& folder, bool as_json) {
  Json output{{"results", Json::array()}, {"control", control_json(digest.control)}, {"run", folder.string()}};
  for (const Comparison& each : digest.comparisons) output["results"].push_back(comparison_json(each));
  output.update(gaps_json(run.measurements));
  std::string text = timings_text(digest.comparisons) + gaps_text(run.measurements) + "\n";
  if (digest.comparisons.front().workload != digest.comparisons.back().workload)
    text += text_table(regime_table(digest.comparisons)) + "\n";
  text += machine_text(digest);
  for (const Subject& subject : calibrated) {
    const Calibration calibration = calibration_of(digest.comparisons, subject.label);
    output["calibration"][subject.label] = calibration_json(calibration);
    text += "\n" + calibration_text(subject.label, calibration);
  }
  as_json ? print_json(output) : fmt::print("{}", text);
}

Exit compare_subjects(const BenchArguments& arguments, const CommonOptions& common) {
  const std::vector<Subject> named = arguments.subjects();
  std::vector<std::pair<std::vector<Subject>, BenchOptions>> stages;
  for (BenchOptions& options : arguments.bench_options(common)) {
    if (arguments.restarts == -1 && !arguments.quick) options.effort.narrowing_seconds = narrowing_seconds;
    if (!arguments.calibrates) stages.emplace_back(named, options);
    for (std::size_t i = 0; arguments.calibrates && i < named.size(); ++i) {
      const std::vector<Subject> subjects = calibrating_subjects(named[i], options);
      stages.emplace_back(subjects, options);
    }
  }
  const std::vector<Workload> workloads = arguments.workloads(stages[0].second, stages[0].first.size());
  Run run = begin_run(common);

  std::vector<std::filesystem::path> journals;
  journals.reserve(stages.size() + 1);
  for (const auto& [subjects, options] : stages) {
    journals.push_back(benchmark_into(run, workloads, subjects, options).journal);
  }
  if (named[0].is_kernel()) remember_kernel(common.record, run, named[0], arguments.arrays);
  const std::filesystem::path folder = keep(run, common.record);
  journals.push_back(stages[0].second.journal_folder);
  // The folder stays if another run is using it.
  std::error_code ignored;
  for (const std::filesystem::path& each : journals) std::filesystem::remove(each, ignored);
  const RunData stored = run.read_back();
  const Digest digest = digest_of(stored);
  print_timings(stored, digest, arguments.calibrates ? named : std::vector<Subject>(), folder, common.json);
  const Exit status = exit_status(digest.comparisons);
  if (!common.json && !arguments.calibrates && status != Exit::could_not_run) fmt::print("{}", eager_remark(named));
  return status;
}

Exit run_bench(const BenchArguments& arguments, const CommonOptions& common) {
  return (arguments.lists ? list : arguments.checks ? check : compare_subjects)(arguments, common);
}

const Registration bench_command(run_bench, [](BenchArguments& arguments) -> Command {
  return {.name = "bench",
          .summary = "Time workloads on several subjects, with verified outputs and an interval for each ratio",
          .example = "assay bench tebd --on torch,jax\n  assay bench all --quick --on tenferro,torch --threads 1,all",
          .options = arguments.options()};
});

}  // namespace
}  // namespace assay
