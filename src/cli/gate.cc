#include "workflow/gate.h"

#include <memory>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/output_file.h"
#include "cli/grading.h"
#include "record/anonymous.h"
#include "report/escape.h"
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
Json with_commands(Json outcome, const GateArguments& arguments) {
  for (Json& item : outcome["items"]) {
    if ((item["outcome"] != "blocked" && item["outcome"] != "unverified") || item["case"].is_null()) continue;
    const std::string file = fmt::format("{}/{}", as_text(outcome["run"]), as_text(item["case"]));
    item["detail"] = fmt::format("{}. To see it: assay check {} --on {}", as_text(item["detail"]), shell_word(file),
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
  prepare_record(common.record);
  Run run(common.arguments, common.seed);
  std::ranges::move(gate(base, head, policy, common.seed, run), std::back_inserter(items));

  Json outcome = parse_json(anonymous(json_text(gate_json(base.label, head.label, items, run.coverage()))));
  run.add_part("gate", outcome);
  run.add_file("junit.xml", gate_junit(outcome));
  outcome["run"] = keep(run, common.record).string();
  const Json shown = with_commands(outcome, arguments);
  if (!arguments.markdown.empty()) write_output(arguments.markdown, gate_markdown(shown));
  if (!arguments.junit.empty()) write_output(arguments.junit, gate_junit(shown));
  common.json ? print_json(outcome) : fmt::print("{}", gate_text(shown));
  if (std::ranges::count(items, GateItem::blocked, &GateItem::outcome) > 0) return Exit::failed;
  return as_flag(outcome["passed"]) ? Exit::passed : fall_short(gate_doubt(items));
}

Command gate_command() {
  auto arguments = std::make_shared<GateArguments>();
  return {.name = "gate",
          .summary = "Check a pull request: block what is wrong, missing or slow in the head and was not in the base",
          .example = "assay gate --base torch@2.10.0 --head torch --junit gate.xml",
          .options = {of_subjects({"--base", &arguments->base, "The subject before the change", true}),
                      of_subjects({"--head", &arguments->head, "The subject after it", true}),
                      {"--policy", &arguments->policy,
                       "Thresholds and waivers; by default assay-gate.toml, if it is there"},
                      {"--description", &arguments->description,
                       "A file with the pull request's text, for its 'hold:' lines"},
                      {"--markdown", &arguments->markdown, "A file to write the outcome to, as Markdown"},
                      {"--junit", &arguments->junit, "The same, as JUnit XML"}},
          .run = [arguments](const CommonOptions& common) { return run_gate(*arguments, common); }};
}

const Registration registration(gate_command);

}  // namespace
}  // namespace assay
