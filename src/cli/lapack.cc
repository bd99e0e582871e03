#include "fuzz/lapack.h"

#include <fmt/format.h>

#include <memory>

#include "cli/search.h"
#include "judge/examination.h"

namespace assay {
namespace {

struct LapackArguments {
  std::vector<std::string> subjects;
  std::vector<std::string> dtypes;
  std::string waivers;
  LapackOptions options;
};

Exit run_lapack(LapackArguments& arguments, const CommonOptions& common) {
  LapackOptions& options = arguments.options;
  options.seed = common.seed;
  options.dtypes = parse_floating_dtypes(arguments.dtypes);
  if (options.dtypes.empty()) options.dtypes = {Dtype::float32, Dtype::float64, Dtype::complex64, Dtype::complex128};
  validate(options);
  const std::vector<Subject> subjects = find_subjects(arguments.subjects);
  const Waivers waivers = read_waivers(arguments.waivers, common);
  prepare_record(common.record);
  std::vector<Worker> workers = start_workers(subjects);
  Run run(common.arguments, common.seed);
  for (const Worker& worker : workers) run.add_subject(worker.subject(), worker.identity());
  auto [found, counts] = run_lapack_families(workers, options);
  workers.clear();

  Json ratios = Json::array();
  for (const auto& [key, each] : counts) {
    const auto& [subject, op, dtype] = key;
    ratios.push_back({{"subject", subjects[subject].label},
                      {"op", op},
                      {"dtype", name_of(dtype)},
                      {"calls", each.calls},
                      {"failed", each.failed},
                      {"largest_passing_ratio", each.largest_passing_ratio}});
  }
  run.add_search({{"cases", found.cases}, {"seconds", found.seconds}, {"ops", found.topics}, {"ratios", ratios}},
                 found.tallies);
  run.add_coverage(found.coverage);
  return conclude_search(run, std::move(found.findings), waivers, common);
}

Command lapack_command() {
  auto arguments = std::make_shared<LapackArguments>();
  return {
      .name = "lapack",
      .summary = "Run LAPACK's test matrices through factorisations and solves",
      .example = "assay lapack --on tenferro,torch --op svd",
      .options = {of_subjects({"--on", &arguments->subjects, "The subjects", true}),
                  {"--op", &arguments->options.routines, "Of svd, eigh, qr, lu, cholesky and solve; by default all"},
                  {"--dtype", &arguments->dtypes, "By default float32, float64, complex64 and complex128"},
                  {"--draws", &arguments->options.draws, "How many matrices of each random family and size"},
                  {"--largest", &arguments->options.largest, "The most rows or columns"},
                  waivers_option(arguments->waivers)},
      .run = [arguments](const CommonOptions& common) { return run_lapack(*arguments, common); }};
}

const Registration registration(lapack_command);

}  // namespace
}  // namespace assay
