#include "workflow/export.h"

#include <algorithm>

#include "base/build_info.h"
#include "base/error.h"
#include "base/files.h"
#include "base/installation.h"
#include "base/json.h"
#include "oracle/export.h"
#include "oracle/generate.h"
#include "program/case_file.h"
#include "record/anonymous.h"
#include "record/stored_runs.h"
#include "report/escape.h"
#include "report/explanations.h"
#include "report/finding_text.h"
#include "report/upstream_benchmark.h"
#include "subject/toml.h"
#include "workflow/rerun.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t longest_quoted_script = 6000;

// The worker's own dependencies, at the subject's version.
std::string cargo_manifest(const std::string& source, const std::string& version) {
  Json dependencies = read_toml(installation().resources / "workers/tenferro/Cargo.toml")["dependencies"];
  Json kept{{"num-complex", "0.4"}};
  for (const auto& [name, wanted] : dependencies.items()) {
    if (!name.starts_with("tenferro-")) continue;
    (wanted.is_string() ? wanted : wanted["version"]) = "=" + version;
    kept[name] = wanted;
  }
  return toml_text({{"package", {{"name", "reproducer"}, {"version", "0.0.0"}, {"edition", "2024"}}},
                    {"bin", Json::array({{{"name", "reproducer"}, {"path", source}}})},
                    {"dependencies", kept},
                    {"workspace", Json::object()}});
}

// Returns the command that runs it.
std::string add_script(Export& result, const fs::path& stem, const Script& script, const Worker& worker) {
  const fs::path file = stem.string() + script.suffix;
  result.files[file] = script.text;
  if (script.suffix != ".rs") return "python " + shell_word(file);
  const fs::path manifest = file.parent_path() / "Cargo.toml";
  result.files[manifest] = cargo_manifest(file.filename(), worker.identity().version);
  return "cargo run --release --manifest-path " + shell_word(manifest);
}

// Indented, so that nothing in it can end the block.
std::string code_block(std::string text) {
  std::ranges::replace(text, '\r', '\n');
  std::string block = "    ";
  for (const char c : text.erase(text.find_last_not_of('\n') + 1)) block += c == '\n' ? "\n    " : std::string(1, c);
  return block + "\n";
}

// Each returns the issue's section on reproducing.
std::string export_wrong(const History& history, const TrackedFinding& finding, const Subject& subject,
                         Export& result) {
  Case test = case_of(history, finding);
  draw_probes(test, finding.run->seed);
  result.files["case.json"] = json_text(case_json(test)) + "\n";
  try {
    result.files["oracle.jsonl"] =
        upstream_oracle(finding.id(), finding.incident->topic, test, finding.run->seed) + "\n";
    if (derivative_order(finding.incident->check) == 0 ||
        std::ranges::count(std::array{Check::jvp2, Check::jvp3, Check::third}, finding.incident->check) > 0)
      result.misfits.push_back(
          fmt::format("tensor-ad-oracles stores no {}, so that answer stands only under the oracle's key 'assay'.",
                      name_of(finding.incident->check)));
  } catch (const InputError& error) {
    result.misfits.push_back(fmt::format("There is no oracle case: {}.", error.what()));
  }
  Worker worker(subject);
  const std::optional<Script> script = worker.source(test, {finding.incident->check, finding.incident->nesting});
  if (!script) {
    result.misfits.push_back(
        fmt::format("There is no reproducer: the worker of {} writes none for this case.", subject.label));
    return "`case.json` holds the program and its inputs.\n";
  }
  const std::string command = add_script(result, "reproducer", *script, worker);
  return fmt::format(
      "This prints the library's answer, in row-major order. It needs nothing of assay.\n\n{}{}", code_block(command),
      script->text.size() > longest_quoted_script ? "" : "\nThe program:\n\n" + code_block(script->text));
}

void add_results(const History& history, const TrackedFinding& finding, const Case& test, Export& result) {
  const Json run = read_run(history.record / "runs" / finding.run->name);
  std::string lines;
  for (const Json& stored : run["measurements"]) {
    const Measurement measurement = read_measurement(stored);
    if (measurement.content != finding.incident->content || measurement.workload != test.name ||
        measurement.threads != finding.incident->threads)
      continue;
    for (std::size_t i = 0; i < measurement.series.size(); ++i) {
      const Participant& who =
          *std::ranges::find(finding.run->subjects, measurement.series[i].subject, &Participant::label);
      if (const std::optional<Json> line = upstream_result(test, measurement, i, upstream_backend(who.owner, who.mode)))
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

std::string export_gap(const History& history, const TrackedFinding& finding, const std::vector<Subject>& subjects,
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
    Worker worker(subject, {.threads = finding.incident->threads});
    const std::string backend = subject.is_on_card()
                                    ? subject.label
                                    : upstream_backend(worker.identity().library, std::string(name_of(subject.mode)));
    backends.push_back(backend);
    try {
      const Script script = worker.timer(test);
      const std::string stem = fmt::format("programs/{}/{}", id, upstream_id(backend));
      commands += fmt::format("taskset -c 0-{} {} {}\n", finding.incident->threads - 1,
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
  if (commands.empty()) return "`workload.json` holds the program and its inputs.\n";
  return "Each program prints its time for one call, and a sum of each output. They need nothing of assay.\n\n" +
         code_block(commands);
}

std::vector<Subject> usual_subjects(const TrackedFinding& finding) {
  std::vector<Subject> subjects{subject_for(finding.subject(), {})};
  if (!finding.is_gap()) return subjects;
  subjects.push_back(subject_for(finding.baseline(), {}));
  if (std::ranges::any_of(subjects, &Subject::is_on_card)) return subjects;
  for (const char* name : {"tenferro", "torch", "jax"}) {
    if (std::ranges::count(subjects, name, &Subject::name) == 0) subjects.push_back(find_subject(name));
  }
  return subjects;
}

}  // namespace

Export export_finding(const History& history, const TrackedFinding& finding, std::vector<Subject> subjects) {
  if (subjects.empty()) subjects = usual_subjects(finding);
  if (!finding.is_gap() && subjects.size() > 1) throw InputError("--on takes one subject for a wrong result");
  Export result;
  const std::string steps = finding.is_gap() ? export_gap(history, finding, subjects, result)
                                             : export_wrong(history, finding, subjects[0], result);
  std::string issue = fmt::format("# {}\n\n", markdown_text(title_of(finding)));
  for (const Row& row : facts_table(history, finding)) {
    if (row[0] != "File" && row[0] != "State") issue += fmt::format("- {}: {}\n", row[0], markdown_text(row[1]));
  }
  issue += section("To reproduce it", steps);
  if (finding.explanation != nullptr)
    issue += section("Shares of the gap", markdown_table(causes_table(*finding.explanation)));
  issue +=
      section("How it was found",
              fmt::format("This is finding {} of assay {}. {}\n", finding.id(), version(),
                          finding.is_gap()
                              ? "Both sides ran the same inputs in interleaved rounds, on pinned CPUs, with verified "
                                "outputs. The interval is taken across process restarts."
                              : "assay's reference knows no derivative rule. The error allowed is what rounding in the "
                                "tested dtype can cause on this input."));
  result.files["issue.md"] = anonymous(issue);
  return result;
}

}  // namespace assay
