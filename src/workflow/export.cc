#include "workflow/export.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "bench/best_mode.h"
#include "oracle/generate.h"
#include "program/case_bundle.h"
#include "program/case_file.h"
#include "record/anonymous.h"
#include "record/run.h"
#include "report/escape.h"
#include "report/issue.h"
#include "report/timings.h"
#include "report/upstream_benchmark.h"
#include "subject/cargo_manifest.h"
#include "subject/entry.h"
#include "workflow/benchmark_patch.h"
#include "workflow/finder.h"
#include "workflow/ledger.h"
#include "workflow/oracle_patch.h"
#include "workflow/rerun.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

constexpr const char* patch_file = "upstream.patch";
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

// The case to export, which for a fault is the one op that it was narrowed to.
struct Exhibit {
  Case test;
  std::string topic;
  Query query;
};

Exhibit exhibit_of(const History& history, const Named& named) {
  const TrackedFinding& finding = named.lead();
  if (const Diagnosis* diagnosis = named.finding == nullptr ? named.fault->leading_diagnosis() : nullptr) {
    const Case test = diagnosed_case(history, named.fault->diagnoses[0]);
    const auto is_its_own = [&](const std::string& nesting) { return query_of(nesting).check == test.checks.at(0); };
    const std::vector<std::string>& nestings = diagnosis->condition.nestings.failing;
    const auto own = std::ranges::find_if(nestings, is_its_own);
    return {test, diagnosis->op, query_of(own != nestings.end() ? *own : nestings[0])};
  }
  return {case_of(history, finding), finding.latest->topic, {finding.latest->check, finding.latest->nesting}};
}

Reproduction export_wrong(const Exhibit& exhibit, const TrackedFinding& finding, const Subject& subject,
                          Export& result) {
  const auto& [test, topic, query] = exhibit;
  const std::string tensor_file = "case.safetensors";
  const CaseBundle bundle = bundle_of(test, tensor_file);
  result.files["case.json"] = json_text(bundle.json) + "\n";
  if (!bundle.large.empty()) result.files[tensor_file] = safetensors_bytes(bundle.large);
  if (!fits_script(test)) {
    result.misfits.emplace_back("There is no oracle case and no reproducer: the tensors are too large for text.");
    return {};
  }
  try {
    result.files["oracle.jsonl"] = upstream_oracle(finding.id(), topic, test, finding.run->seed) + "\n";
    if (derivative_order(query.check) == 0 ||
        std::ranges::count(std::array{Check::jvp2, Check::jvp3, Check::third}, query.check) > 0)
      result.misfits.push_back(
          fmt::format("tensor-ad-oracles stores no {}, so that answer stands only under the oracle's key 'assay'.",
                      name_of(query.check)));
  } catch (const InputError& error) {
    result.misfits.push_back(fmt::format("There is no oracle case: {}.", error.what()));
  }
  Worker worker(subject);
  const Answer answer = worker.run(test, {query}).at(0);
  const std::vector<Assertion> assertions = assertions_for(test, query.check, answer);
  const std::optional<Script> script = worker.source(test, query, false, assertions);
  if (!script) {
    result.misfits.push_back(
        fmt::format("There is no reproducer: the worker of {} writes none for this case.", subject.label));
    return {};
  }
  const auto is_failing = [&](const Assertion& each) {
    return each.is_broken && (each.kind == Assertion::near ? script->asserts : script->requires_all);
  };
  const bool is_test = answer.status != Answer::ok || std::ranges::any_of(assertions, is_failing);
  if (!is_test) {
    result.misfits.push_back(fmt::format("The reproducer does not fail as a test: {}.",
                                         assertions.empty() ? "no element has a known truth"
                                         : std::ranges::any_of(assertions, &Assertion::is_broken)
                                             ? "the worker writes no such assertion"
                                             : "the fault is mended, or shows in no single element"));
  }
  return {add_script(result, "reproducer", *script, worker),
          script->text.size() > longest_quoted_script ? "" : script->text, is_test};
}

void add_oracle_patch(const fs::path& checkout, Export& result) {
  OraclePatch patch(checkout);
  try {
    patch.add(result.files["oracle.jsonl"]);
  } catch (const InputError& error) {
    result.misfits.push_back(fmt::format("There is no patch: {}.", error.what()));
    return;
  }
  result.files[patch_file] = std::move(patch).diff();
}

void add_results(const History& history, const TrackedFinding& finding, const Case& test, Export& result) {
  const RunData run = read_run(history.record / "runs" / finding.run->name);
  std::string lines;
  for (const Measurement& measurement : run.measurements) {
    if (measurement.content != finding.latest->gap.entry().content || measurement.workload != test.name ||
        measurement.threads != finding.latest->gap.threads)
      continue;
    for (std::size_t i = 0; i < measurement.series.size(); ++i) {
      const RunSubject& who = run.subjects[run.position_of(measurement.series[i].subject)];
      const std::string& mode = measurement.series[i].mode.empty() ? who.mode : measurement.series[i].mode;
      if (const std::optional<Json> line = upstream_result(test, measurement, i, upstream_backend(who.owner(), mode)))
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

Table times_of(const History& history, const TrackedFinding& finding) {
  Table table{{"Library", "Time of one call", "Time to prepare"}};
  for (const Measurement& measurement : read_run(history.record / "runs" / finding.run->name).measurements) {
    if (measurement.content != finding.latest->gap.entry().content ||
        measurement.threads != finding.latest->gap.threads)
      continue;
    for (std::size_t i = 0; i < measurement.series.size(); ++i) {
      if (const Standing each = standing_of(measurement, i); each.seconds)
        table.push_back({each.label, duration_text(*each.seconds), duration_text(each.prepare_seconds.value_or(0))});
    }
  }
  return table;
}

// Returns the names of the patches.
std::vector<std::string> add_profile_and_patches(const History& history, const TrackedFinding& finding,
                                                 Export& result) {
  for (const RunSummary& run : history.runs) {
    for (const Explanation& each : run.explanations) {
      const std::string& graph = each.slower_profile().flame_graph;
      // A record from elsewhere must not point at files outside itself.
      if (&each == finding.explanation && !graph.empty() && !graph.starts_with('/') &&
          graph.find("..") == std::string::npos)
        result.files["profile.svg"] = read_file(history.record / "runs" / run.name / graph);
    }
  }
  std::vector<std::string> names;
  for (const Subject& subject : known_subjects()) {
    for (const Patch& patch : subject.entry->patches) {
      if (std::ranges::count(claims_of(patch), finding.id()) == 0) continue;
      const std::string name = "patches/" + patch.file.filename().string();
      add_once(names, name);
      result.files[name] = read_file(patch.file);
    }
  }
  return names;
}

Reproduction export_gap(const History& history, const TrackedFinding& finding, const std::vector<Subject>& subjects,
                        const fs::path& checkout, Export& result) {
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
  for (std::size_t k = 0; k < subjects.size(); ++k) {
    const std::array<std::string, 2>& modes = finding.latest->gap.modes;
    const Subject subject = in_measured_mode(subjects[k], k < modes.size() ? modes.at(k) : "");
    Worker worker(subject, {.threads = finding.latest->gap.threads});
    const std::string backend = subject.is_on_card()
                                    ? subject.label
                                    : upstream_backend(worker.identity().library, std::string(name_of(subject.mode)));
    backends.push_back(backend);
    try {
      const Script script = worker.timer(test);
      const std::string stem = fmt::format("programs/{}/{}", id, upstream_id(backend));
      commands += fmt::format("taskset -c 0-{} {} {}\n", finding.latest->gap.threads - 1,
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
    if (!checkout.empty()) result.files[patch_file] = benchmark_patch(checkout, test, backends, result.files);
    if (instance.contains("programs")) {
      result.misfits.emplace_back(
          checkout.empty()
              ? "Upstream's runners do not start an instance's programs; --upstream writes a patch for its Python one."
              : "Upstream's Rust runner does not start an instance's programs. Run the Rust one with cargo.");
    }
    add_results(history, finding, test, result);
  }
  return {.commands = commands, .times = times_of(history, finding)};
}

std::vector<Subject> usual_subjects(const History& history, const TrackedFinding& finding) {
  std::vector<Subject> subjects{finder_of(history, finding, {}).subject};
  if (!finding.is_gap()) return subjects;
  subjects.push_back(subject_for(finding.baseline(), {}));
  if (std::ranges::any_of(subjects, &Subject::is_on_card)) return subjects;
  for (const char* name : upstream_libraries) {
    if (std::ranges::count(subjects, name, &Subject::name) == 0) subjects.push_back(find_subject(name));
  }
  return subjects;
}

}  // namespace

Export export_finding(const History& history, const Named& named, std::vector<Subject> subjects,
                      const fs::path& checkout) {
  const TrackedFinding& finding = named.lead();
  if (subjects.empty()) subjects = usual_subjects(history, finding);
  if (!finding.is_gap() && subjects.size() > 1) throw InputError("--on takes one subject for a wrong result");
  Export result;
  Reproduction steps = finding.is_gap() ? export_gap(history, finding, subjects, checkout, result)
                                        : export_wrong(exhibit_of(history, named), finding, subjects[0], result);
  if (!checkout.empty() && result.files.contains("oracle.jsonl")) add_oracle_patch(checkout, result);
  steps.patches = add_profile_and_patches(history, finding, result);
  result.files["issue.md"] = anonymous(issue_markdown(history, named, steps));
  return result;
}

}  // namespace assay
