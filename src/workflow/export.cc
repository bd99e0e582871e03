#include "workflow/export.h"

#include <algorithm>

#include "base/error.h"
#include "base/json.h"
#include "oracle/generate.h"
#include "program/case_bundle.h"
#include "record/anonymous.h"
#include "record/run.h"
#include "report/escape.h"
#include "report/finding_text.h"
#include "report/upstream_benchmark.h"
#include "subject/cargo_manifest.h"
#include "workflow/rerun.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t longest_quoted_script = 6000;

// Returns the command that runs it.
std::string add_script(Export& result, const fs::path& stem, const Script& script, const Worker& worker) {
  const fs::path file = stem.string() + script.suffix;
  result.files[file] = script.text;
  if (script.suffix != ".rs") return "python " + shell_word(file);
  const fs::path manifest = file.parent_path() / "Cargo.toml";
  result.files[manifest] = reproducer_manifest(file.filename(), worker.identity().version);
  return "cargo run --release --manifest-path " + shell_word(manifest);
}

Reproduction export_wrong(const History& history, const TrackedFinding& finding, const Subject& subject,
                          Export& result) {
  const Case test = case_of(history, finding);
  const std::string tensor_file = "case.safetensors";
  const CaseBundle bundle = bundle_of(test, tensor_file);
  result.files["case.json"] = json_text(bundle.json) + "\n";
  if (!bundle.large.empty()) result.files[tensor_file] = safetensors_bytes(bundle.large);
  if (!fits_script(test)) {
    result.misfits.emplace_back("There is no oracle case and no reproducer: the tensors are too large for text.");
    return {};
  }
  try {
    result.files["oracle.jsonl"] = upstream_oracle(finding.id(), finding.latest->topic, test, finding.run->seed) + "\n";
    if (derivative_order(finding.latest->check) == 0 ||
        std::ranges::count(std::array{Check::jvp2, Check::jvp3, Check::third}, finding.latest->check) > 0)
      result.misfits.push_back(
          fmt::format("tensor-ad-oracles stores no {}, so that answer stands only under the oracle's key 'assay'.",
                      name_of(finding.latest->check)));
  } catch (const InputError& error) {
    result.misfits.push_back(fmt::format("There is no oracle case: {}.", error.what()));
  }
  Worker worker(subject);
  const std::optional<Script> script = worker.source(test, {finding.latest->check, finding.latest->nesting});
  if (!script) {
    result.misfits.push_back(
        fmt::format("There is no reproducer: the worker of {} writes none for this case.", subject.label));
    return {};
  }
  return {add_script(result, "reproducer", *script, worker),
          script->text.size() > longest_quoted_script ? "" : script->text};
}

void add_results(const History& history, const TrackedFinding& finding, const Case& test, Export& result) {
  const RunData run = read_run(history.record / "runs" / finding.run->name);
  std::string lines;
  for (const Measurement& measurement : run.measurements) {
    if (measurement.content != finding.latest->content || measurement.workload != test.name ||
        measurement.threads != finding.latest->threads)
      continue;
    for (std::size_t i = 0; i < measurement.series.size(); ++i) {
      const RunSubject& who = run.subjects[run.position_of(measurement.series[i].subject)];
      if (const std::optional<Json> line =
              upstream_result(test, measurement, i, upstream_backend(who.owner(), who.mode)))
        lines += json_text(*line) + "\n";
    }
  }
  if (lines.empty()) {
    result.misfits.emplace_back(
        "There is no result file: a result names one op of a closed list, and this workload is none of them.");
  } else {
    result.files["results.jsonl"] = lines;
  }
  result.misfits.emplace_back("There is no run file: its target profile must be one of upstream's own machines.");
}

Reproduction export_gap(const History& history, const TrackedFinding& finding, const std::vector<Subject>& subjects,
                        Export& result) {
  const Workload workload = workload_of(history, finding);
  const Case& test = workload.test;
  const std::string id = upstream_id(test.name);
  const std::string inputs_file = fmt::format("programs/{}/inputs.bin", id);
  for (const Tensor& input : test.inputs)
    result.files[inputs_file].append(reinterpret_cast<const char*>(input.bytes().data()), input.bytes().size());
  if (!workload.stored.empty()) result.files["workload.json"] = workload.stored;
  std::vector<std::string> backends;
  std::map<std::string, std::string> programs;
  std::string commands;
  for (const Subject& subject : subjects) {
    Worker worker(subject, {.threads = finding.latest->threads});
    const std::string backend = subject.is_on_card()
                                    ? subject.label
                                    : upstream_backend(worker.identity().library, std::string(name_of(subject.mode)));
    backends.push_back(backend);
    try {
      const Script script = worker.timer(test);
      const std::string stem = fmt::format("programs/{}/{}", id, upstream_id(backend));
      commands += fmt::format("taskset -c 0-{} {} {}\n", finding.latest->threads - 1,
                              add_script(result, stem, script, worker), inputs_file);
      programs[backend] = stem + script.suffix;
    } catch (const RunError& error) {
      result.misfits.push_back(fmt::format("There is no program for {}: {}.", subject.label, error.what()));
    }
  }
  if (std::ranges::any_of(subjects, &Subject::is_on_card)) {
    result.misfits.emplace_back("There is no suite, instance or result file: assay writes those for the CPU alone.");
  } else {
    const Json instance = upstream_instance(test, inputs_file, programs);
    result.files[fmt::format("benchmarks/cpu/{}.yaml", id)] = upstream_suite(test, backends);
    result.files[fmt::format("data/instances/{}.json", id)] = json_text(instance, 1) + "\n";
    if (instance.contains("programs"))
      result.misfits.emplace_back(
          "Upstream's runners do not start an instance's programs. A maintainer has to add them as its arms.");
    add_results(history, finding, test, result);
  }
  return {commands};
}

std::vector<Subject> usual_subjects(const TrackedFinding& finding) {
  std::vector<Subject> subjects{subject_for(finding.subject(), {})};
  if (!finding.is_gap()) return subjects;
  subjects.push_back(subject_for(finding.baseline(), {}));
  if (std::ranges::any_of(subjects, &Subject::is_on_card)) return subjects;
  for (const char* name : upstream_libraries) {
    if (std::ranges::count(subjects, name, &Subject::name) == 0) subjects.push_back(find_subject(name));
  }
  return subjects;
}

}  // namespace

Export export_finding(const History& history, const TrackedFinding& finding, std::vector<Subject> subjects) {
  if (subjects.empty()) subjects = usual_subjects(finding);
  if (!finding.is_gap() && subjects.size() > 1) throw InputError("--on takes one subject for a wrong result");
  Export result;
  const Reproduction steps = finding.is_gap() ? export_gap(history, finding, subjects, result)
                                              : export_wrong(history, finding, subjects[0], result);
  result.files["issue.md"] = anonymous(issue_markdown(history, finding, steps));
  return result;
}

}  // namespace assay
