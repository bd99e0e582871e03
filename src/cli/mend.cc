#include "base/files.h"
#include "cli/command.h"
#include "cli/grading.h"
#include "host/sandbox.h"
#include "host/scratch.h"
#include "mend/decisions.h"
#include "mend/supervisor.h"
#include "report/escape.h"
#include "report/render.h"
#include "workflow/diagnosing.h"
#include "workflow/gate_policy.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

struct MendArguments {
  std::string id;
  SubjectChoice choice;
  std::string worker;
  std::string reviewer;
  std::string adviser;
  std::string config;
  std::string policy;
  std::string plan;
  std::string answer;
  // Negative for the configuration's own.
  int attempts = -1;
  double minutes = -1;
  bool makes_branch = false;
};

using Mended = std::vector<std::pair<std::string, MendState>>;

MendConfig config_of(const MendArguments& arguments, const CommonOptions& common) {
  MendConfig config = read_mend_config(arguments.config, common.record);
  for (const auto& [command, agent] : {std::pair{&arguments.worker, &config.worker},
                                       {&arguments.reviewer, &config.reviewer},
                                       {&arguments.adviser, &config.adviser}}) {
    if (command->empty()) continue;
    // The name and the vendor in the file belong to the command in the file.
    if (!agent->command.empty() && agent->command != *command) agent->party = {};
    agent->command = *command;
  }
  if (arguments.attempts != -1) config.attempts = arguments.attempts;
  if (arguments.minutes != -1) config.minutes = arguments.minutes;
  config.makes_branch |= arguments.makes_branch;
  config.policy = read_gate_policy(arguments.policy.empty() ? config.policy.string() : arguments.policy).file;
  return config;
}

// Agents' logs are no evidence, and may be private, so git leaves the folder alone.
Descriptor lock_mending(const fs::path& record) {
  const fs::path folder = task_folder(record, "");
  write_file(folder / ".gitignore", "*\n");
  std::optional<Descriptor> held = try_lock(folder / ".lock");
  if (!held) throw RunError("another mend is at work on {}", record.string());
  return std::move(*held);
}

std::vector<Task> tasks_of(const MendArguments& arguments, const Casebook& book) {
  if (!arguments.plan.empty()) return read_plan(arguments.plan, arguments.choice, book);
  if (!arguments.id.empty()) return {task_for(arguments.id, arguments.choice, book)};
  return mapped(faults_to_mend(arguments.choice, book),
                [&](const Fault* each) { return task_for(each->lead().id(), arguments.choice, book); });
}

// A worker needs the fault's condition, and the proof draws its fresh cases from that.
void diagnose_tasks(const MendArguments& arguments, const CommonOptions& common) {
  const Casebook book(common.record);
  std::vector<const TrackedFinding*> findings;
  for (const Task& task : tasks_of(arguments, book)) {
    for (const std::string& id : task.conditions.findings)
      std::ranges::copy(book.find(id).fault->findings, std::back_inserter(findings));
  }
  diagnose_findings(book.history, findings, arguments.choice.kernel, {"faults"}, common.seed);
}

// A phase needs those before it. A fault that cannot be worked on lets the others go on.
Mended supervise_all(const MendArguments& arguments, const Shift& shift) {
  const bool is_named = !arguments.id.empty() || !arguments.plan.empty();
  Mended all;
  std::vector<std::string> patches;
  for (Task& task : tasks_of(arguments, *shift.book)) {
    task.earlier_patches = patches;
    try {
      all.emplace_back(task.id, supervise(task, shift, is_named));
    } catch (const std::runtime_error& error) {
      if (is_named) throw;
      all.emplace_back(task.id, MendState{.title = task.title, .step = MendState::held, .reasons = {error.what()}});
    }
    if (arguments.plan.empty()) continue;
    if (all.back().second.step != MendState::accepted) break;
    patches.push_back(fs::absolute(task_folder(shift.book->history.record, task.id) / all.back().second.patch));
  }
  return all;
}

Json mended_json(const std::string& id, const MendState& state, const fs::path& record) {
  const fs::path folder = fs::absolute(task_folder(record, id)).lexically_normal();
  const bool is_accepted = state.step == MendState::accepted;
  const auto unless_empty = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  return {{"id", id},
          {"title", state.title},
          {"outcome", outcome_of(state)},
          {"reasons", state.reasons},
          {"patch", unless_empty(is_accepted ? folder / state.patch : "")},
          {"pull_request", unless_empty(is_accepted ? (folder / state.patch).replace_filename("pull-request.md") : "")},
          {"branch", unless_empty(state.branch)},
          {"run", unless_empty(is_accepted ? record / "runs" / state.run : "")},
          {"question", unless_empty(state.question)},
          {"isolation", state.isolation.empty() ? name_of(available_isolation()) : state.isolation},
          {"folder", folder.string()}};
}

Exit print_mended(const Mended& all, const CommonOptions& common) {
  const Json items = mapped(all, [&](const auto& each) { return mended_json(each.first, each.second, common.record); });
  // The whole has the outcome of its worst item. Of a plan, that is the last phase that was reached.
  const auto rank = [](const auto& each) {
    return each.second.step == MendState::rejected ? 2 : each.second.step == MendState::accepted ? 0 : 1;
  };
  const auto worst = std::ranges::max_element(all.rbegin(), all.rend(), {}, rank);
  Json output = items[all.rend() - worst - 1];
  output["items"] = items;
  if (common.json) {
    print_json(output);
  } else {
    for (Json& item : output["items"]) {
      item["title"] = last_lines(as_text(item["title"]), 1);
      for (Json& reason : item["reasons"]) reason = last_lines(as_text(reason), 40);
    }
    output["record"] = shell_word(common.record);
    fmt::print("{}", render("mend/outcome.txt", output));
  }
  if (rank(*worst) != 1) return rank(*worst) == 0 ? Exit::passed : Exit::failed;
  return fall_short(fmt::format("{} is held: {}", worst->first, last_lines(worst->second.reasons.at(0), 1)));
}

Exit give_answer(const MendArguments& arguments, const MendConfig& config, const CommonOptions& common) {
  if (arguments.id.empty()) throw InputError("--answer needs the ID of the fault or the phase that asked");
  const bool is_task =
      arguments.id.find('/') == std::string::npos && fs::exists(task_folder(common.record, arguments.id));
  const std::string id = is_task ? arguments.id : Casebook(common.record).find(arguments.id).fault->id;
  const std::string decision = answer_question(task_folder(common.record, id), arguments.answer, config.profile);
  if (common.json) {
    print_json({{"id", id}, {"decision", decision}, {"profile", config.profile.string()}});
  } else {
    fmt::print("The answer is now the decision {} in {}. The next mend goes on with {}.\n", decision,
               config.profile.string(), id);
  }
  return Exit::passed;
}

Exit run_mend(MendArguments& arguments, const CommonOptions& common) {
  if (!arguments.id.empty() && !arguments.plan.empty()) throw InputError("give an ID or --plan, not both");
  const MendConfig config = config_of(arguments, common);
  if (arguments.answer.empty()) validate(config);
  read_decisions(config.profile);
  run_folders(common.record);
  const Descriptor held = lock_mending(common.record);
  if (!arguments.answer.empty()) return give_answer(arguments, config, common);
  if (arguments.choice.label.empty()) arguments.choice.label = config.subject;
  Shift shift{.config = &config, .plan = arguments.plan.empty() ? fs::path() : fs::absolute(arguments.plan)};
  diagnose_tasks(arguments, common);
  const Casebook book(common.record);
  shift.book = &book;
  const Mended all = supervise_all(arguments, shift);
  return all.empty() ? fall_short("nothing was mended: the record has no open fault of that subject")
                     : print_mended(all, common);
}

const Registration mend_command(run_mend, [](MendArguments& arguments) -> Command {
  return {
      .name = "mend",
      .summary = "Give faults to a coding agent, and accept only the patches that the checks prove",
      .example =
          "assay mend 3f2a --worker ./my-agent --reviewer ./other-agent\n  assay mend --on my-tree --minutes 480",
      .options = {
          {"--id,ID", &arguments.id, "The fault, or one of its findings; by default each open fault, worst first"},
          {"--worker", &arguments.worker, "The agent's command. $ASSAY_PACKET names the file with its task"},
          {"--reviewer", &arguments.reviewer, "A command that approves a proven patch by exiting 0"},
          {"--adviser", &arguments.adviser, "A command that answers a worker's questions from the profile"},
          {"--on", &arguments.choice.label, "The subject; by default the one that it was found on"},
          kernel_option(arguments.choice.kernel),
          {"--plan", &arguments.plan, "A file of phases to work through, in place of an ID"},
          {"--attempts", &arguments.attempts, "Patches to try for each fault; -1 for the configuration's, or 3"},
          {"--minutes", &arguments.minutes, "For the whole run; -1 for the configuration's, or 480"},
          {"--branch", &arguments.makes_branch, "Also add a branch for each accepted patch to the repository"},
          {"--answer", &arguments.answer, "Answer the question that holds ID, and make that a decision"},
          {"--config", &arguments.config, "The agents and their limits; by default assay-mend.toml, if it is there"},
          {"--policy", &arguments.policy, "The gate's file; by default assay-gate.toml, if it is there"}}};
});

}  // namespace
}  // namespace assay
