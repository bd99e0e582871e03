#include "mend/delivery.h"

#include "base/files.h"
#include "mend/job.h"
#include "report/tables.h"
#include "subject/source_tree.h"
#include "workflow/agent.h"
#include "workflow/keep.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t whole_file = std::numeric_limits<std::size_t>::max();

// For a gap, the finding that was timed. For a wrong result, all of its fault.
std::vector<LedgerEntry> ledger_of(const Brief& brief, const GateResult& proof, const std::string& patch) {
  std::vector<LedgerEntry> ledger;
  for (const std::string& id : brief.task->conditions.findings) {
    const Named named = brief.book->find(id);
    const bool is_gap = named.fault->is_gap();
    const auto item = std::ranges::find_if(proof.items, [&](const GateItem& each) {
      return is_gap ? each.stage == stage::speed && each.name == named.lead().latest->topic
                    : each.stage == stage::after && each.name == named.fault->id;
    });
    for (const TrackedFinding* each : is_gap ? std::vector{&named.lead()} : named.fault->findings) {
      if (item != proof.items.end()) ledger.push_back({proof.head, patch, each->id(), true, item->detail});
    }
  }
  return ledger;
}

fs::path keep_proof(const fs::path& proof, const Authorship& authorship, std::vector<LedgerEntry> ledger,
                    const fs::path& record) {
  Run run({}, 0);
  run.data() = read_run(proof);
  // The proof's own command line names only a scratch file.
  run.data().command = {"mend", authorship.task};
  run.data().authorship = authorship;
  run.data().ledger = std::move(ledger);
  for (const Coverage::Row& row : run.data().coverage) run.coverage().merge(row);
  for (const std::string& file : files_below(proof)) {
    if (file.starts_with("cases/")) run.add_file(file, message_in(proof / file, whole_file));
  }
  return keep(run, record);
}

// By their paths below the folder of the fault, without `regression/`.
std::map<std::string, std::string> regression_files(const fs::path& briefing) {
  constexpr std::string_view middle = "/regression/";
  std::map<std::string, std::string> files;
  for (const std::string& file : files_below(briefing)) {
    if (const std::size_t at = file.find(middle); at != std::string::npos)
      files[std::string(file).replace(at, middle.size(), "/")] = message_in(briefing / file, whole_file);
  }
  return files;
}

}  // namespace

void deliver(const Brief& brief, const Proposal& proposal, const Authorship& authorship, const fs::path& proof,
             MendState& state) {
  const fs::path& record = brief.book->history.record;
  const std::string name = brief.task->id + ".patch";
  const std::vector<LedgerEntry> ledger = ledger_of(brief, proposal.proof, name);
  std::map<std::string, std::string> files{{"pull-request.md", pull_request_text(brief, state, proposal, authorship)}};
  // `audit` reads these lines from a subject's patches.
  for (const LedgerEntry& each : ledger) files[name] += fmt::format("Fixes: {}\n", each.finding);
  files[name] += (ledger.empty() ? "" : "\n") + proposal.diff;
  if (!ledger.empty()) files["ledger.txt"] = text_table(ledger_table(ledger));
  for (auto& [file, content] : regression_files(brief.files)) files["regression/" + file] = std::move(content);
  const fs::path folder = fmt::format("accepted-{}", state.turn);
  publish_folder(task_folder(record, brief.task->id) / folder, files);
  state.patch = folder / name;
  state.run = keep_proof(proof, authorship, ledger, record).filename();
}

void add_branch(const Brief& brief, Workbench& bench, MendState& state) {
  const fs::path& top = bench.top();
  const std::optional<std::string> head = top.empty() ? std::nullopt : commit_of(top, "HEAD");
  if (!head || !fs::exists(top / ".git")) throw RunError("{} is in no git repository", "the source");
  const std::string name = fmt::format("assay/{}-{}", brief.task->id, state.turn);
  const fs::path patch = fs::absolute(task_folder(brief.book->history.record, brief.task->id) / state.patch);
  if (!commit_of(top, "refs/heads/" + name)) {
    const fs::path folder = bench.new_path("branch");
    fs::create_directories(folder / "tree");
    for (const auto& [file, content] : regression_files(brief.files))
      write_file(folder / "tree/tests/assay" / file, content);
    const Environment index{
        {"GIT_INDEX_FILE", folder / "index"}, {"GIT_DIR", top / ".git"}, {"GIT_WORK_TREE", folder / "tree"}};
    const auto git = [&](std::vector<std::string> arguments) {
      return last_lines(plain_git(folder / "tree", std::move(arguments), index), 1);
    };
    git({"read-tree", *head});
    for (const std::string& each : brief.task->earlier_patches) git({"apply", "--cached", each});
    git({"apply", "--cached", patch});
    if (fs::exists(folder / "tree/tests")) git({"add", "--force", "--ignore-removal", "tests/assay"});
    const std::string message = fmt::format("Mend {}\n\n{}\n", brief.task->id, last_lines(brief.task->title, 1));
    git({"branch", name, git({"commit-tree", git({"write-tree"}), "-p", *head, "-m", message})});
  }
  state.branch = name;
}

}  // namespace assay
