#include "workflow/finder.h"

#include <ranges>
#include <set>

#include "base/error.h"
#include "base/fields.h"
#include "base/files.h"
#include "base/json.h"
#include "base/progress.h"
#include "record/anonymous.h"
#include "report/escape.h"
#include "subject/entry.h"
#include "subject/installer.h"
#include "subject/kernel.h"
#include "subject/label.h"
#include "workflow/rerun.h"
#include "workflow/settings.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

struct HuntedKernel {
  // FILE:FUNCTION with an absolute path. Empty where the hunt was not this user's.
  std::string name;
  std::string host;
  std::optional<KernelClaim> claim;
  Target target;
};

fs::path memory_of(const fs::path& record, const std::string& stamp, const std::string& label) {
  const Json key = Json::array({fs::weakly_canonical(fs::absolute(record / "runs")).string(), stamp, anonymous(label)});
  return keyed_folder("kernels", "hunt", json_text(key));
}

std::string absolute_name(const std::string& name) {
  if (name.empty() || find_op(name) != nullptr) return name;
  const FunctionName parsed = parse_function_name(name);
  return parsed.file.string() + ":" + parsed.function;
}

HuntedKernel kernel_of_run(const History& history, const RunSummary& run, const RunSubject& stored) {
  HuntedKernel found{.host = stored.library + suffix_of(stored.device), .claim = run.claim};
  if (run.claim && find_op(run.claim->like) == nullptr) found.claim->like.clear();
  const fs::path file = memory_of(history.record, stamp_of(run.name), stored.label);
  if (!fs::exists(file)) return found;
  const Json memory = read_json(file);
  found.name = as_text(member(memory, "kernel"));
  found.host = as_text(member(memory, "host"));
  if (!found.claim) return found;
  found.claim->like = as_text(member(memory, "like"));
  found.claim->inputs = as_text(member(memory, "inputs"));
  read_names(memory, "dtypes", found.target.dtypes, parse_dtype);
  read_names(memory, "checks", found.target.checks, parse_check);
  read_names(memory, "layouts", found.target.layouts, parse_layout);
  return found;
}

// From the latest hunt of that kernel in which the finding could have been made.
HuntedKernel hunted_kernel(const History& history, const TrackedFinding& finding) {
  const RunSubject& stored = finding.subject();
  for (const RunSummary& run : std::views::reverse(history.runs)) {
    // A benchmark of a kernel makes no claim about it.
    if (&run <= finding.run && run.claim.has_value() != finding.is_gap() &&
        std::ranges::count(run.subjects, stored.label, &RunSubject::label) > 0)
      return kernel_of_run(history, run, stored);
  }
  return {.host = stored.library + suffix_of(stored.device)};
}

Finder kernel_finder(const History& history, const TrackedFinding& finding, const SubjectChoice& choice) {
  const RunSubject& stored = finding.subject();
  const HuntedKernel hunted = hunted_kernel(history, finding);
  if (choice.kernel.empty() && hunted.name.empty())
    throw InputError("{} is a kernel that was not hunted from here: give it as --kernel", stored.label);
  const std::string& name = choice.kernel.empty() ? hunted.name : choice.kernel;
  Finder finder{kernel_subject(name, choice.label.empty() ? hunted.host : choice.label), hunted.claim, hunted.target};
  // Its results belong to the same kernel, from whichever folder it is named.
  if (absolute_name(name) == hunted.name) finder.subject.label = stored.label;
  return finder;
}

}  // namespace

void remember_kernel(const fs::path& record, const Run& run, const Subject& kernel, const std::string& host,
                     const KernelClaim& claim, const Target& target) {
  const FunctionName& name = kernel.entry->kernel.value();
  write_file(memory_of(record, run.stamp(), kernel.label),
             json_text({{"kernel", name.file.string() + ":" + name.function},
                        {"host", host},
                        {"like", absolute_name(claim.like)},
                        {"inputs", absolute_name(claim.inputs)},
                        {"dtypes", encode(target.dtypes)},
                        {"checks", encode(target.checks)},
                        {"layouts", encode(target.layouts)}}));
}

Specimen Finder::blank_specimen(Lab& lab) const {
  Specimen specimen;
  if (claim && !claim->like.empty()) {
    KernelClaim of_values = *claim;
    of_values.has_derivatives = false;
    specimen.form = kernel_form(of_values, lab.worker_of(subject).identity().operands, subject);
    specimen.bounds = specimen.form->values;
  } else if (claim && !claim->values.empty()) {
    specimen.bounds = std::make_shared<ValueSpec>(claim->values);
  }
  return specimen;
}

Finder finder_of(const History& history, const TrackedFinding& finding, const SubjectChoice& choice,
                 bool keeps_version) {
  const RunSubject& stored = finding.subject();
  if (stored.is_kernel) return kernel_finder(history, finding, choice);
  if (!choice.kernel.empty()) throw InputError("--kernel: {} is no kernel", stored.label);
  Label label = parse_label(choice.label.empty() ? stored.label : choice.label);
  if (choice.label.empty() && !keeps_version) label.version.reset();
  if (choice.label.empty() && std::ranges::count(known_subjects(), label.name, &Subject::name) == 0)
    return {subject_for(stored, {})};
  const Subject subject = find_subject(label.text());
  const Mode mode = parse_mode(stored.mode);
  return {subject.mode_is_written || subject.mode == mode ? subject : subject.with_mode(mode)};
}

std::vector<Finder> hunted_kernels(const History& history) {
  std::vector<Finder> finders;
  std::set<std::array<std::string, 4>> seen;
  for (const RunSummary& run : std::views::reverse(history.runs)) {
    for (const RunSubject& stored : run.subjects) {
      if (!stored.is_kernel || !run.claim) continue;
      const HuntedKernel hunted = kernel_of_run(history, run, stored);
      if (hunted.name.empty() || !seen.insert({hunted.name, hunted.host, hunted.claim->like, run.claim->attrs}).second)
        continue;
      try {
        finders.push_back({kernel_subject(hunted.name, hunted.host), hunted.claim, hunted.target});
        finders.back().subject.label = stored.label;
      } catch (const InputError& error) {
        tell("assay: {} is left out: {}\n", stored.label, error.what());
      }
    }
  }
  return finders;
}

std::string done_command(const History& history, const Fault& fault) {
  std::string command = "assay mended " + fault.id;
  if (fault.lead().subject().is_kernel) {
    const HuntedKernel hunted = hunted_kernel(history, fault.lead());
    const std::string name = hunted.name.empty() ? fault.lead().subject().label : hunted.name;
    command += " --kernel " + shell_word(name) + (hunted.host.empty() ? "" : " --on " + shell_word(hunted.host));
  }
  return command + " --record " + shell_word(fs::absolute(history.record).lexically_normal());
}

}  // namespace assay
