#include "workflow/gate.h"

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "cli/grading.h"
#include "record/anonymous.h"
#include "report/escape.h"
#include "report/gate_report.h"
#include "workflow/keep.h"

namespace assay {
namespace {

struct GateArguments {
  std::string base;
  std::string head;
  std::string policy;
  std::string description;
  std::string markdown;
  std::string junit;
};

// The outcome for people, with the command that shows each blocking case again.
GateResult with_commands(GateResult outcome, const std::string& folder, const GateArguments& arguments) {
  for (GateItem& item : outcome.items) {
    if (item.outcome < GateItem::unverified || item.file.empty()) continue;
    item.detail += fmt::format(". To see it: assay check {} --on {}", shell_word(folder + "/" + item.file),
                               shell_word(arguments.head + "," + arguments.base));
  }
  return outcome;
}

Exit run_gate(const GateArguments& arguments, const CommonOptions& common) {
  Subject base = find_subject(arguments.base);
  const Subject head = find_subject(arguments.head);
  if (base.label == head.label) base.label += " (base)";
  for (const std::string& file : {arguments.markdown, arguments.junit}) {
    if (std::filesystem::is_directory(file)) throw InputError("{}: is a folder, not a file", file);
  }
  const GatePolicy policy = read_gate_policy(arguments.policy);
  const std::string description = arguments.description.empty() ? "" : read_file(arguments.description);
  std::vector<GateItem> items = within(arguments.description, [&] { return holds_in(description); });
  Run run = begin_run(common);
  const std::vector<GateItem> examined = gate(base, head, policy, common.seed, run);
  std::ranges::move(rule_items(policy.rules, base, head), std::back_inserter(items));
  if (policy.rules.checks_speed_claims)
    std::ranges::move(speed_claim_items(description, run.data().measurements), std::back_inserter(items));
  items.insert(items.end(), examined.begin(), examined.end());

  const GateResult& measured =
      run.data().gate.emplace(GateResult{base.label, head.label, items, run.coverage().rows()});
  // What it prints goes into a pull request, so it names no home folder.
  Json output = parse_json(anonymous(json_text(stored_json(measured))));
  const auto outcome = read_stored<GateResult>(output);
  run.add_file("junit.xml", gate_junit(outcome));
  const std::string folder = keep(run, common.record);
  output["run"] = folder;
  const GateResult shown = with_commands(outcome, folder, arguments);
  if (!arguments.markdown.empty()) write_output(arguments.markdown, gate_markdown(shown));
  if (!arguments.junit.empty()) write_output(arguments.junit, gate_junit(shown));
  common.json ? print_json(output) : fmt::print("{}", gate_text(shown));
  if (outcome.count(GateItem::blocked) > 0) return Exit::failed;
  return outcome.passed() ? Exit::passed : fall_short(gate_doubt(measured));
}

const Registration gate_command(run_gate, [](GateArguments& arguments) -> Command {
  return {.name = "gate",
          .summary = "Check a pull request: block what is wrong, missing or slow in the head and was not in the base",
          .example = "assay gate --base torch@2.10.0 --head torch --junit gate.xml",
          .options = {
              of_subjects({"--base", &arguments.base, "The subject before the change", true}),
              of_subjects({"--head", &arguments.head, "The subject after it", true}),
              {"--policy", &arguments.policy, "Thresholds and waivers; by default assay-gate.toml, if it is there"},
              {"--description", &arguments.description, "A file with the pull request's text, for its 'hold:' lines"},
              {"--markdown", &arguments.markdown, "A file to write the outcome to, as Markdown"},
              {"--junit", &arguments.junit, "The same, as JUnit XML"}}};
});

}  // namespace
}  // namespace assay
