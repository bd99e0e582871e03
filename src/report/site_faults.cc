#include <fmt/ranges.h>

#include <set>

#include "base/files.h"
#include "program/case_file.h"
#include "report/condition_text.h"
#include "report/escape.h"
#include "report/explanations.h"
#include "report/fault_text.h"
#include "report/finding_text.h"
#include "report/gap_text.h"
#include "report/site.h"
#include "report/timings.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

constexpr Index elements_shown = 24;
constexpr std::size_t longest_shown_file = 40'000;

// Empty where the record lacks it. A record from elsewhere must not point at files outside itself.
std::string record_file(const History& history, const fs::path& file) {
  const fs::path whole = fs::weakly_canonical(history.record / file);
  return is_within(whole, fs::weakly_canonical(history.record)) && fs::is_regular_file(whole) ? read_file(whole) : "";
}

std::string file_of_run(const History& history, const RunSummary& run, const std::string& file) {
  return file.empty() ? "" : record_file(history, fs::path("runs") / run.name / file);
}

// A name for the subject that means the same on any machine, unless it is somebody's own.
std::string portable_label(const RunSubject& subject) {
  const bool is_release = subject.source == "release" && subject.owner() == subject.library && !subject.is_kernel;
  const std::string mode = subject.mode == name_of(Mode::eager) ? "" : ":" + subject.mode;
  return is_release
             ? fmt::format("{}@{}{}", subject.library, subject.version.substr(0, subject.version.find('+')), mode)
             : subject.label;
}

std::string number_text(std::complex<double> value, bool is_complex_number) {
  return is_complex_number ? fmt::format("{:.9g}{:+.9g}i", value.real(), value.imag())
                           : fmt::format("{:.9g}", value.real());
}

// In rows along the last axis.
TemplateData tensor_data(const std::string& name, const Tensor& tensor, MemoryLayout layout) {
  const Index columns = tensor.shape().size() > 1 ? std::max<Index>(tensor.shape().back(), 1) : elements_shown;
  std::string text;
  for (Index i = 0; i < std::min(tensor.size(), elements_shown); ++i)
    text += (i == 0 ? "" : i % columns == 0 ? "\n" : "  ") + number_text(tensor.at(i), is_complex(tensor.dtype()));
  if (tensor.size() > elements_shown) text += fmt::format("  … and {} more", tensor.size() - elements_shown);
  return {{"name", name},
          {"type", describe(tensor.type())},
          {"layout", layout == MemoryLayout::compact ? "" : name_of(layout)},
          {"values", text}};
}

void add_case(const Site& site, const Fault& fault, const std::string& text, std::uint64_t seed, TemplateData& data) {
  try {
    const Case test = read_case(parse_json(text), seed);
    for (std::size_t i = 0; i < test.inputs.size(); ++i)
      data["inputs"].push_back(tensor_data(test.input_names[i], test.inputs[i], test.layout(i)));
    data["ops"] = ops_used(test.program);
    data["download"] = "fault-" + fault.id + ".json";
    site.sink(data["download"], text);
  } catch (const InputError&) {
    // Its tensors lie in a file of their own, or the record lacks it.
    data["inputs"] = nullptr;
  }
}

void add_wrong_result(const Site& site, const Fault& fault, TemplateData& data) {
  const TrackedFinding& lead = fault.lead();
  const Diagnosis* diagnosis = fault.leading_diagnosis();
  const RunSummary& run = diagnosis != nullptr ? *fault.diagnoses[0].run : *lead.run;
  const std::string& file = diagnosis != nullptr ? diagnosis->file : lead.latest->cases.at(0).file;
  add_case(site, fault, file_of_run(*site.history, run, file), run.seed, data);
  const RunSubject& subject = lead.subject();
  if (!data["download"].is_null()) {
    data["command"] = fmt::format(
        "assay check {} {}", as_text(data["download"]),
        subject.is_kernel ? fmt::format("--kernel {} --on {}", shell_word(subject.label), shell_word(subject.library))
                          : "--on " + shell_word(portable_label(subject)));
  }
  data["evidence"] = diagnosis != nullptr ? describe(diagnosis->verdict) : lead.latest->evidence;
  // A hunt keeps a reproducer beside its case.
  for (const char* suffix : {".py", ".rs"}) {
    const std::string script = file_of_run(*site.history, run, fs::path(file).replace_extension(suffix));
    if (!script.empty() && script.size() <= longest_shown_file) data["reproducer"] = script;
  }
  if (diagnosis == nullptr) return;
  if (const std::optional<Evidence>& evidence = diagnosis->verdict.evidence) {
    const auto text = [&](std::complex<long double> value) {
      return number_text(std::complex<double>(value), evidence->is_complex);
    };
    data["numbers"] = Table{{"Element", "Got", "Right", "Error", "Allowed"},
                            {evidence->element, text(evidence->got), text(evidence->right),
                             fmt::format("{:.2g}", evidence->error), fmt::format("{:.2g}", evidence->allowed)}};
  }
  const Condition& condition = diagnosis->condition;
  const auto dtypes = [](const std::vector<Dtype>& all) {
    return listed_text(mapped(all, [](Dtype each) { return std::string(name_of(each)); }));
  };
  const auto ways = [](const std::vector<std::string>& nestings) {
    return listed_text(mapped(nestings, nesting_text));
  };
  const auto count = [](Index some, const TrialCounts& all) {
    return all.decided() == 0 ? "" : fmt::format("{} of {}", some, all.decided());
  };
  const std::vector<std::string> phrases = condition_phrases(condition);
  data["condition"] = phrases.empty() ? "on any ordinary input" : fmt::format("{}", fmt::join(phrases, ", "));
  data["sides"] = Table{{"", "Fails", "Passes"},
                        {"Dtypes", dtypes(condition.dtypes.failing), dtypes(condition.dtypes.passing)},
                        {"Computed as", ways(condition.nestings.failing), ways(condition.nestings.passing)},
                        {"Modes", listed_text(condition.modes.failing), listed_text(condition.modes.passing)},
                        {"Fresh cases that meet the condition", count(diagnosis->inside.failed, diagnosis->inside),
                         count(diagnosis->inside.passed, diagnosis->inside)},
                        {"Fresh cases that do not", count(diagnosis->outside.failed, diagnosis->outside),
                         count(diagnosis->outside.passed, diagnosis->outside)}};
}

void add_explanation(const Site& site, const Fault& fault, const Explanation& explanation, TemplateData& data) {
  const RunSummary& run = *std::ranges::find_if(site.history->runs, [&](const RunSummary& each) {
    return std::ranges::any_of(each.explanations, [&](const Explanation& other) { return &other == &explanation; });
  });
  data["sentence"] = fmt::format("On {}: {}", site.machine_of(run), explanation_sentence(explanation));
  for (const auto& [cause, share, problem] : shares_of(explanation)) {
    if (std::abs(share.estimate) < 0.005 && problem.empty()) continue;
    data["causes"].push_back({{"name", cause},
                              {"meaning", meaning_of_cause(cause)},
                              {"problem", problem},
                              {"share", 100 * share.estimate},
                              {"low", 100 * share.low},
                              {"high", 100 * share.high}});
  }
  const auto attach = [&](const char* key, const std::string& file, const char* suffix) {
    const std::string content = file_of_run(*site.history, run, file);
    if (!content.empty()) site.sink(data[key] = "fault-" + fault.id + suffix, content);
  };
  attach("flame_graph", explanation.slower_profile().flame_graph, ".svg");
  if (!explanation.smallest) return;
  data["smallest"] = fmt::format("{}, with a time ratio of {}", explanation.smallest->description,
                                 interval_text(explanation.smallest->ratio));
  attach("smallest_file", explanation.smallest->file, "-smallest.json");
}

void add_gap(const Site& site, const Fault& fault, TemplateData& data) {
  const TrackedFinding& lead = fault.lead();
  const Gap& gap = lead.latest->gap;
  data["evidence"] = gap_statement(gap, lead.subject().name(), lead.baseline().name());
  data["is_unsteady"] = !lead.run->is_steady;
  Table times{{"Workload", "Library", "Mode", "One call", "To prepare"}};
  for (const Race& race : lead.run->races) {
    if (std::ranges::count(gap.entries, race.workload, &Gap::Entry::workload) == 0 ||
        std::ranges::count(race.entrants, lead.latest->subject) == 0)
      continue;
    for (const Race::Lap& lap : race.laps)
      times.push_back({race.workload, lead.run->subjects[lap.subject].owner(), lap.mode, duration_text(lap.seconds),
                       duration_text(lap.prepare_seconds)});
  }
  if (times.size() > 1) data["times"] = times;
  const std::string program = record_file(*site.history, History::file_of(lead));
  if (!program.empty() && !gap.is_growth()) site.sink(data["download"] = "fault-" + fault.id + ".json", program);
  const std::string workloads = fmt::format("{}", fmt::join(mapped(gap.entries, &Gap::Entry::workload), ","));
  data["command"] = fmt::format("assay bench {} --on {}",
                                data["download"].is_null() ? shell_word(workloads) : as_text(data["download"]),
                                shell_word(portable_label(lead.subject()) + "," + portable_label(lead.baseline())));
  if (fault.explanation != nullptr) add_explanation(site, fault, *fault.explanation, data);
}

TemplateData finding_row(const Site& site, const TrackedFinding& finding) {
  const bool has_op = !finding.is_gap() && find_op(finding.latest->topic) != nullptr;
  Table history{{"Run", "Version", "Machine", "Outcome"}};
  for (const HistoryEntry& each : finding.history)
    history.push_back(
        {each.run->started, version_text(*each.subject), site.machine_of(*each.run), each.failed ? "fails" : "passes"});
  return {{"id", finding.id()},
          {"state", name_of(finding.state)},
          {"title", title_of(finding)},
          {"waived", finding.note.waived},
          {"history", history},
          {"machine", finding.is_gap() ? site.machine_of(*finding.run) : ""},
          {"page", finding.is_gap() ? page_of("entry", finding.latest->gap.entry().workload)
                   : has_op         ? page_of("op", finding.latest->topic)
                                    : ""}};
}

}  // namespace

TemplateData fault_row(const Fault& fault) {
  const bool is_set_aside = fault.state != FindingState::fixed && fault.severity >= Severity::undecided;
  const std::string_view state = !is_set_aside                           ? name_of(fault.state)
                                 : fault.severity == Severity::undecided ? "undecided"
                                                                         : "waived";
  std::set<std::string> words;
  for (const TrackedFinding* each : fault.findings) words.insert({each->id(), each->latest->topic});
  return {{"id", fault.id},
          {"title", title_of(fault)},
          {"library", fault.lead().subject().owner()},
          {"subject", fault.subject()},
          {"state", state},
          {"severity", name_of(fault.severity)},
          {"harm", harm_text(fault.severity)},
          {"words", words}};
}

void render_fault_pages(const Site& site, const PatchesByFinding& patches) {
  for (const Fault& fault : site.faults) {
    const TrackedFinding& lead = fault.lead();
    TemplateData data = fault_row(fault);
    for (const char* key : {"inputs", "ops", "download", "command", "numbers", "condition", "sides", "reproducer",
                            "times", "sentence", "causes", "flame_graph", "smallest", "smallest_file", "patches"})
      data[key] = nullptr;
    data.update(
        {{"library_page", page_of("library", lead.subject().owner())},
         {"is_gap", fault.is_gap()},
         {"is_unsteady", false},
         {"version", version_text(lead.subject())},
         {"machine", site.machine_of(*lead.run)},
         {"seen", lead.run->started},
         {"cause", fault.note.cause.empty() ? lead.note.cause : fault.note.cause},
         {"waived", fault.note.waived.empty() ? lead.note.waived : fault.note.waived},
         {"upstream", fault.note.upstream.empty() ? lead.note.upstream : fault.note.upstream},
         {"record", shell_word(fs::weakly_canonical(fs::absolute(site.history->record)).filename())},
         {"findings", mapped(fault.findings, [&](const TrackedFinding* each) { return finding_row(site, *each); })}});
    (fault.is_gap() ? add_gap : add_wrong_result)(site, fault, data);
    std::set<fs::path> files;
    for (const auto& [finding, file] : patches) {
      if (std::ranges::count(fault.findings, finding, &TrackedFinding::id) > 0 && files.insert(file).second)
        data["patches"].push_back(
            {{"name", file.filename().string()}, {"text", read_file(file).substr(0, longest_shown_file)}});
    }
    site.page(page_of("fault", fault.id), "fault", std::move(data));
  }
}

}  // namespace assay
