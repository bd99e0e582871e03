#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/lists.h"
#include "cli/search.h"
#include "exam/examination.h"
#include "fuzz/hunt.h"
#include "fuzz/interruption.h"
#include "fuzz/kernel_target.h"
#include "host/allocator.h"
#include "program/op_case.h"
#include "workflow/finder.h"

namespace assay {
namespace {

constexpr double library_seconds = 60;
constexpr double kernel_seconds = 10;
// A kernel's first 100 cases take each axis past each limit, and have every kind of values.
constexpr Index least_kernel_cases = 100;
constexpr double kernel_timeout = 10;
constexpr double library_timeout = 30;

struct FuzzArguments {
  std::vector<std::string> subjects;
  std::vector<std::string> ops;
  std::vector<std::string> dtypes;
  std::vector<std::string> checks;
  std::vector<std::string> layouts;
  std::string kernel;
  KernelClaim claim;
  std::string waivers;
  bool composed = false;
  int cases = 0;
  HuntOptions options;
};

void validate(const FuzzArguments& arguments) {
  const KernelClaim& claim = arguments.claim;
  if (arguments.kernel.empty() && !(claim.like + claim.attrs + claim.shapes + claim.values).empty())
    throw InputError("--like, --attrs, --shapes and --values go with --kernel");
  if (arguments.kernel.empty() && claim.inputs.size() + claim.fixed.size() + claim.overwritten.size() > 0)
    throw InputError("--inputs, --fixed and --overwrites go with --kernel");
  if (!arguments.kernel.empty() && claim.like.empty())
    throw InputError("--kernel needs --like: an op, or FILE.py:FUNCTION");
  if (!arguments.kernel.empty() && (!arguments.ops.empty() || arguments.composed))
    throw InputError("--op and --composed do not go with --kernel");
  for (const double amount : {arguments.options.seconds, arguments.options.timeout, 1.0 * arguments.cases}) {
    if (!std::isfinite(amount) || amount < 0)
      throw InputError("--seconds, --cases and --timeout must be positive, not {}", amount);
  }
}

// Works out all that needs no worker, so that a mistake shows before anything is installed.
Target target_of(const FuzzArguments& arguments, const std::vector<Subject>& subjects) {
  const bool is_kernel = !arguments.kernel.empty();
  Target target{.dtypes = parse_floating_dtypes(arguments.dtypes), .checks = parse_checks(arguments.checks)};
  target.are_checks_named = !target.checks.empty();
  if (target.dtypes.empty()) target.dtypes = is_kernel ? std::vector{Dtype::float32} : floating_dtypes();
  const bool is_differentiable = std::ranges::any_of(subjects, &Subject::has_derivatives);
  if (is_kernel && !is_differentiable && std::ranges::any_of(target.checks, derivative_order))
    throw InputError("--checks: a kernel's derivatives need the arrays of torch or jax, and a mode with autodiff");
  if (target.checks.empty()) {
    target.checks =
        is_kernel ? std::vector{Check::value, Check::vjp} : std::vector(all_checks.begin(), all_checks.end());
    if (!is_differentiable) target.checks = {Check::value};
  }
  target.layouts = arguments.layouts.empty() ? every_layout() : mapped(arguments.layouts, parse_layout);

  const Op* like = find_op(arguments.claim.like);
  if (!is_kernel || like != nullptr) target.ops = is_kernel ? std::vector{like} : ops_named(arguments.ops);
  const auto lacks_dtypes = [&](const Op* op) { return !takes_any(*op, target.dtypes); };
  if (const auto found = std::ranges::find_if(target.ops, lacks_dtypes);
      found != target.ops.end() && (is_kernel || !arguments.ops.empty()))
    throw InputError("{} takes none of these dtypes", (*found)->name);
  std::erase_if(target.ops, lacks_dtypes);
  target.composed_period = arguments.composed ? 1 : arguments.ops.empty() && !is_kernel ? usual_composed_period : 0;
  return target;
}

void take_kernel(Target& target, const FuzzArguments& arguments, const Worker& worker) {
  const Form& form = target.kernel.emplace(kernel_form(arguments.claim, worker.identity().operands, worker.subject()));
  if (!form.traced) return;
  if (const std::optional<Examples>& examples = form.traced->examples(); examples && arguments.dtypes.empty())
    target.dtypes = {examples->dtype};
}

// Later experiments on the kernel, and the gate of `mend`, stay within what it takes.
void keep_claim(const FuzzArguments& arguments, const Target& target, const std::vector<Subject>& subjects,
                const CommonOptions& common, Run& run) {
  run.data().claim = arguments.claim;
  // A function in the caller's own process may have no name by which another could load it.
  for (std::size_t s = 0; s < subjects.size() && variable("ASSAY_CALLER").empty(); ++s)
    remember_kernel(common.record, run, subjects[s], arguments.subjects.empty() ? "" : arguments.subjects[s],
                    arguments.claim, target);
}

Exit run_fuzz(FuzzArguments& arguments, const CommonOptions& common) {
  validate(arguments);
  const bool is_kernel = !arguments.kernel.empty();
  HuntOptions& options = arguments.options;
  options.triage.seed = common.seed;
  options.cases = arguments.cases;
  if (options.seconds == 0 && options.cases == 0) {
    options.seconds = is_kernel ? kernel_seconds : library_seconds;
    options.least_cases = is_kernel ? least_kernel_cases : 0;
  }
  const std::vector<Subject> subjects = subjects_or_kernels(arguments.subjects, arguments.kernel);
  if (options.triage.needs_disagreement && subjects.size() < 2) throw InputError("--on needs two subjects or more");
  const auto compiles = [](const Subject& each) { return each.mode == Mode::compiled || each.is_on_card(); };
  const bool is_timeout_ours = options.timeout == 0 && std::ranges::none_of(subjects, compiles);
  if (is_timeout_ours) options.timeout = is_kernel ? kernel_timeout : library_timeout;
  Target target = target_of(arguments, subjects);
  const Waivers waivers = read_waivers(arguments.waivers, common);

  std::vector<Worker> workers =
      start_workers(subjects, {.timeout = options.timeout,
                               .timeout_grows = is_timeout_ours,
                               .environment = is_kernel ? steady_allocator_variables() : Environment()});
  arguments.claim.has_derivatives = std::ranges::any_of(target.checks, derivative_order);
  if (is_kernel) take_kernel(target, arguments, workers[0]);
  target.layouts = offered_layouts(target.layouts, workers);
  if (target.layouts.empty()) throw InputError("--layouts: {} has no such view", subjects[0].label);
  Run run = begin_run(common);
  for (const Worker& worker : workers) run.add_subject(worker.subject(), worker.identity());
  catch_interruption();
  Hunt found = hunt(target, workers, options);
  workers.clear();
  add_hunt(run, found, target);
  if (is_kernel) keep_claim(arguments, target, subjects, common, run);
  const Exit status = conclude_search(run, std::move(found.findings), waivers, common);
  if (status != Exit::passed) return status;
  if (is_interrupted()) return fall_short(fmt::format("the search was interrupted after {} cases", found.cases));
  // A library need not have every dtype, but a kernel's author has named those that it takes.
  for (std::size_t s = 0; is_kernel && s < subjects.size(); ++s) {
    if (const std::vector<std::string> missed = found.reaches[s].missed_dtypes(target); !missed.empty())
      return fall_short(fmt::format("nothing was checked on {} in {}", subjects[s].label, fmt::join(missed, ", ")));
  }
  return Exit::passed;
}

std::vector<Option> options_of(FuzzArguments& arguments) {
  return {of_subjects({"--on", &arguments.subjects, "The subjects. Each gets the same cases"}),
          {"--op", &arguments.ops, "The ops; by default the whole table, and composed programs"},
          {"--composed", &arguments.composed, "Draw composed programs alone"},
          {"--dtype", &arguments.dtypes, "The dtypes; by default all six, or for a kernel its examples' or float32"},
          {"--checks", &arguments.checks, "The checks; by default all seven, or value and vjp for a kernel"},
          {"--layouts", &arguments.layouts,
           "Of compact, transposed, strided, offset, reversed and expanded; by default all"},
          {"--seconds", &arguments.options.seconds,
           "How long to search; by default 60, or for a kernel 10 and at least 100 cases"},
          {"--cases", &arguments.cases, "How many cases to try at most"},
          {"--timeout", &arguments.options.timeout,
           "Seconds after which a call hangs; on the CPU by default 30, or 10 for a kernel, and more for a large case"},
          kernel_option(arguments.kernel),
          {"--like", &arguments.claim.like,
           "What the kernel computes: an op, or FILE.py:NAME of a function or a module's class"},
          {"--inputs", &arguments.claim.inputs,
           "FILE.py:FUNCTION that returns example arguments; by default get_inputs in the file of --like"},
          {"--fixed", &arguments.claim.fixed, "The names of the inputs that get no gradient"},
          {"--overwrites", &arguments.claim.overwritten,
           "The names of the inputs that the kernel overwrites, or cotangent"},
          {"--attrs", &arguments.claim.attrs, R"(That op's attributes, as in '{"dim": -1}')"},
          {"--shapes", &arguments.claim.shapes, "The shapes that the kernel takes, as in 'M,K=16..256/16;K,N'"},
          {"--values", &arguments.claim.values, "The values that the kernel takes, by operand, as in '-5..5|-inf;0..'"},
          waivers_option(arguments.waivers),
          strict_option(arguments.options.triage.strict)};
}

const Registration fuzz_command(run_fuzz, [](FuzzArguments& arguments) -> Command {
  return {
      "fuzz", "Search for inputs on which a library or your own kernel is wrong",
      "assay fuzz --on torch --op det --seconds 20\n  assay fuzz --kernel k.py:softmax --like softmax --dtype float16",
      options_of(arguments)};
});

const Registration parity_command(run_fuzz, [](FuzzArguments& arguments) -> Command {
  arguments.options.triage.needs_disagreement = true;
  return {"parity", "Search for inputs on which subjects disagree, and say which is right",
          "assay parity --on jax,jax:compiled --op softmax --seconds 20", options_of(arguments)};
});

}  // namespace
}  // namespace assay
