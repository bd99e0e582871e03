#include "mend/packet.h"

#include "base/files.h"
#include "record/anonymous.h"
#include "report/escape.h"
#include "report/fault_text.h"
#include "report/finding_text.h"
#include "report/render.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

// Longer text is left in its file.
constexpr std::size_t longest_quoted_file = 12'000;

TemplateData quoted_file(const fs::path& file) {
  return code_block(fs::is_regular_file(file) && fs::file_size(file) <= longest_quoted_file ? read_file(file) : "");
}

TemplateData fault_data(const Brief& brief, const std::string& finding) {
  const Named named = brief.book->find(finding);
  const Fault& fault = *named.fault;
  const fs::path folder = brief.files / fault.id;
  const bool has_rust = fs::exists(folder / "regression/reproducer.rs");
  const Table facts =
      fault.diagnoses.empty() ? facts_table(brief.book->history, named.lead(), true) : cause_table(fault);
  return {{"id", fault.id},
          {"title", fault.is_gap() ? title_of(named.lead()) : title_of(fault)},
          {"is_gap", fault.is_gap()},
          {"facts", facts},
          {"findings", mapped(fault.findings, &TrackedFinding::id)},
          {"test", quoted_file(folder / "regression" / (has_rust ? "reproducer.rs" : "reproducer.py"))},
          {"profile", quoted_file(folder / "profile.txt")},
          {"done", code_block(done_command(brief.book->history, fault))}};
}

TemplateData task_data(const Brief& brief, const MendState& state) {
  const Task& task = *brief.task;
  std::vector<std::string> commands = task.conditions.commands;
  commands.insert(commands.end(), task.kept.commands.begin(), task.kept.commands.end());
  for (const auto& [name, command] : brief.rules.commands) commands.push_back(command);
  const auto decision_data = [](const Decision& each) {
    return TemplateData{{"id", each.id}, {"rule", each.rule}, {"precedent", each.precedent}};
  };
  const auto answer_data = [](const MendState::Answered& each) {
    return TemplateData{
        {"question", code_block(each.question)}, {"answer", code_block(each.answer)}, {"decision", each.decision}};
  };
  return {{"title", task.title},
          {"text", code_block(task.text)},
          {"faults", mapped(task.conditions.findings, [&](const std::string& id) { return fault_data(brief, id); })},
          {"commands", mapped(commands, code_block)},
          {"rules", sentences_of(brief.rules)},
          {"decisions", mapped(brief.decisions, decision_data)},
          {"answers", mapped(state.answers, answer_data)}};
}

// The gate has an item for each op, so what merely passes there is counted.
Table proof_table(const GateResult& proof) {
  Table table{{"Stage", "Item", "Outcome", "Detail"}};
  std::map<GateItem::Outcome, int> ops;
  for (const GateItem& item : proof.items) {
    if (item.stage == "oracles" && item.outcome <= GateItem::known) {
      ++ops[item.outcome];
    } else {
      table.push_back({item.stage, item.name, std::string(name_of(item.outcome)), item.detail});
    }
  }
  if (!ops.empty()) {
    table.push_back({"oracles", "each op", "passed",
                     fmt::format("{} pass, {} fail without the patch too, and {} are not offered",
                                 ops[GateItem::passed], ops[GateItem::known], ops[GateItem::skipped])});
  }
  return table;
}

TemplateData proposal_data(const Brief& brief, const MendState& state, const Proposal& proposal) {
  TemplateData data = task_data(brief, state);
  data.update({{"note", code_block(proposal.note)},
               {"diff", code_block(proposal.diff)},
               {"proof", proof_table(proposal.proof)}});
  return data;
}

}  // namespace

std::string worker_packet(const Brief& brief, const MendState& state, const fs::path& inbox, const fs::path& tree) {
  std::vector<std::string> guides{"AGENTS.md", "CLAUDE.md", "CONTRIBUTING.md"};
  std::erase_if(guides, [&](const std::string& name) { return !fs::exists(tree / name); });
  TemplateData data = task_data(brief, state);
  data.update(
      {{"guides", guides},
       {"inbox", code_block(inbox)},
       {"done", code_block("sh " + shell_word(inbox / "done"))},
       {"reasons", mapped(state.reasons, code_block)},
       {"last_patch", code_block(state.patched_turn > 0 ? "git apply " + shell_word(inbox / "last.patch") : "")}});
  return render("mend/worker.md", data);
}

std::string adviser_packet(const Brief& brief, const std::string& question) {
  TemplateData data = task_data(brief, {});
  data["question"] = code_block(question);
  return render("mend/adviser.md", data);
}

std::string reviewer_packet(const Brief& brief, const MendState& state, const Proposal& proposal) {
  return render("mend/reviewer.md", proposal_data(brief, state, proposal));
}

std::string pull_request_text(const Brief& brief, const MendState& state, const Proposal& proposal,
                              const Authorship& authorship) {
  TemplateData data = proposal_data(brief, state, proposal);
  data["authorship"] = stored_json(authorship);
  return anonymous(render("mend/pull_request.md", data));
}

}  // namespace assay
