#include "cli/bench_arguments.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/lists.h"
#include "base/progress.h"
#include "cli/grading.h"
#include "host/machine.h"
#include "subject/kernel.h"

namespace assay {
namespace {

int parse_threads(const std::string& text) {
  if (text == "all") return static_cast<int>(usable_cpus().size());
  int count = 0;
  const char* end = std::next(text.data(), std::ssize(text));
  if (std::from_chars(text.data(), end, count).ptr != end)
    throw InputError("--threads takes numbers and 'all', not '{}'", text);
  return count;
}

EinsumPath parse_path(const std::string& name) {
  return parse_enum<EinsumPath>("path", name, std::array{"opt_flops", "opt_size"});
}

}  // namespace

Exit exit_status(const std::vector<Comparison>& comparisons) {
  if (std::ranges::any_of(comparisons, &Comparison::failed)) return Exit::failed;
  if (std::ranges::any_of(comparisons, [](const Comparison& each) { return each.ratio.has_value(); }))
    return Exit::passed;
  tell("assay: nothing could be timed\n");
  return Exit::could_not_run;
}

std::vector<Option> BenchArguments::options() {
  return {{"--workload,WORKLOAD", &workload,
           "A built-in name, suite or regime, or 'all'; a Python file or a case; a file of tenferro-benchmark"},
          of_subjects({"--on", &on, "Two or more subjects; the last is the baseline"}),
          {"--kernel", &kernel, "FILE:FUNCTION, in a shared library or a Python file, as one more subject"},
          of_subjects({"--arrays", &arrays, "The subject whose arrays the kernel takes; by default numpy"}),
          {"--list", &lists, "List the workloads; by default the built-in ones"},
          {"--check", &checks, "Verify the outputs, and time nothing"},
          {"--calibrate", &calibrates, "Compare each subject with itself, to see what this machine can resolve"},
          {"--quick", &quick, "Take the quick workloads, with fewer restarts and rounds, and confirm no gap"},
          {"--resume", &resumes, "Go on with the same run where it was interrupted"},
          {"--restarts", &restarts, "Processes per subject, 3 or more; -1 for 7 or more, or 3 if quick"},
          {"--threads", &threads, "The threads and CPUs for each subject, such as 1,all; by default 1"},
          {"--path", &paths, "The orders of an einsum instance: opt_flops, the default, and opt_size"},
          {"--timeout", &timeout, "Seconds for preparing or for a batch; by default 120, or 900 when compiling"},
          {"--memory-limit", &gigabytes, "Gigabytes that a workload may add to a worker; by default a share of all"}};
}

std::vector<Subject> BenchArguments::subjects() const {
  if (checks && calibrates) throw InputError("--check and --calibrate do not go together");
  if (workload.empty() && !calibrates)
    throw InputError("bench needs a WORKLOAD; 'assay bench --list' shows the built-in ones");
  if (kernel.empty() && !arrays.empty()) throw InputError("--arrays goes with --kernel");
  std::vector<Subject> all = find_subjects(on);
  if (!kernel.empty()) all.insert(all.begin(), kernel_subject(kernel, arrays));
  if (all.empty() && (checks || calibrates)) throw InputError("--on is required");
  if (all.size() < 2 && !checks && !calibrates)
    throw InputError("bench compares two or more subjects, as in --on torch,jax");
  return all;
}

std::vector<BenchOptions> BenchArguments::bench_options(const CommonOptions& common) const {
  for (const double amount : {timeout, gigabytes}) {
    if (!std::isfinite(amount) || amount < 0) throw InputError("--timeout and --memory-limit must be positive");
  }
  BenchOptions each{.effort = quick ? quick_effort : Effort{},
                    .seed = common.seed,
                    .timeout = timeout,
                    .memory_limit = gigabytes * 1e9,
                    .journal_folder = checks ? "" : common.record / "unfinished",
                    .resumes = resumes && !checks};
  if (restarts != -1) each.effort.restarts = restarts;
  std::set<int> counts;
  for (const std::string& text : threads) counts.insert(parse_threads(text));
  std::vector<BenchOptions> all;
  for (const int count : counts.empty() ? std::set{1} : counts) {
    each.threads = count;
    validate(all.emplace_back(each));
    if (checks) all.back().effort = checking_effort;
  }
  return all;
}

std::vector<Workload> BenchArguments::workloads(const BenchOptions& options, std::size_t subjects) const {
  WorkloadOptions wanted{.seed = options.seed,
                         .quick = quick || workload.empty(),
                         .most_bytes = options.memory_limit > 0 ? options.memory_limit : usual_memory_limit(subjects)};
  if (!paths.empty()) wanted.paths = mapped(paths, parse_path);
  return find_workloads(workload.empty() ? "all" : workload, wanted);
}

}  // namespace assay
