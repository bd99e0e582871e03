#include "mend/supervisor.h"

#include <fmt/ranges.h>

#include "base/files.h"
#include "base/hash.h"
#include "base/progress.h"
#include "host/sandbox.h"
#include "mend/checks.h"
#include "mend/delivery.h"
#include "mend/seal.h"
#include "report/escape.h"
#include "workflow/gate.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

// A worker that only ever asks is then handed to a person.
constexpr std::size_t most_answers = 8;
constexpr int log_lines_kept = 2000;
constexpr int reason_lines = 30;

// The worker cannot run the checks itself, so its done-command leaves a request and waits for the answer.
constexpr const char* done_script = R"sh(request=$(mktemp {outbox}/request.XXXXXXXX) || exit 3
answer={inbox}/answer.${{request##*.}}
until [ -e "$answer" ]; do sleep 0.2; done
sed 1d "$answer"
exit "$(sed 1q "$answer")"
)sh";

std::string log_of(const Finished& finished) {
  return fmt::format("It {}.\n\n{}\n\n{}\n", finished.ending.description, last_lines(finished.output, log_lines_kept),
                     last_lines(finished.errors, log_lines_kept));
}

// The first line of an agent's text that asks for a person. Empty if there is none.
std::string hold_in(std::string text) {
  std::erase(text, '\0');
  const std::vector<GateItem> holds = holds_in(text);
  return holds.empty() ? "" : holds[0].detail;
}

// The patch does its task, and only a person can say whether what the gate could not verify matters.
bool is_only_the_gate_in_doubt(const GateResult& proof) {
  constexpr std::array own_stages{stage::before, stage::after, stage::speed, stage::checks};
  return std::ranges::none_of(proof.items, [&](const GateItem& each) {
    return each.outcome == GateItem::blocked ||
           (each.outcome == GateItem::unverified && std::ranges::count(own_stages, each.stage) > 0);
  });
}

class Supervisor {
 public:
  Supervisor(const Task& task, const Shift& shift, MendState state)
      : task_(&task),
        shift_(&shift),
        config_(shift.config),
        record_(fs::absolute(shift.book->history.record)),
        folder_(task_folder(record_, task.id)),
        subject_(subject_of(task, *shift.book)),
        bench_(subject_, record_, mapped(task.earlier_patches, [](const std::string& file) { return Patch{file}; })),
        fingerprint_(bench_.fingerprint()),
        checks_(*config_, task, subject_, record_, {config_->file, config_->profile, shift.plan}, bench_),
        brief_{&task, shift.book, read_gate_policy(config_->policy).rules, read_decisions(config_->profile),
               folder_ / "briefing"},
        state_(std::move(state)) {
    const std::vector<std::string> topics = topics_of(task, *shift.book);
    std::erase_if(brief_.decisions, [&](const Decision& each) { return !each.applies_to(topics); });
  }

  MendState run(bool is_named) && {
    const Json parts{fingerprint_,
                     config_->worker.command,
                     config_->reviewer.command,
                     task_->text,
                     encode(task_->conditions.commands),
                     config_->policy.empty() ? "" : read_file(config_->policy)};
    const std::string key = content_hash(json_text(parts));
    const bool starts_anew =
        state_.is_finished() && state_.step != MendState::accepted && (is_named || state_.step == MendState::held);
    if (key != state_.key || starts_anew) state_ = {.key = key, .turn = state_.turn, .answers = state_.answers};
    state_.title = task_->title;
    constexpr std::array steps{&Supervisor::work, &Supervisor::prove, &Supervisor::review, &Supervisor::hand_over};
    while (!state_.is_finished() && shift_->seconds_left() > 0) {
      // With bubblewrap nothing could change them, but a person may.
      const Seal seal(available_isolation() == Isolation::bubblewrap ? std::vector<fs::path>() : sealed_paths());
      (this->*steps.at(state_.step))();
      reject_if_tampered(seal);
      write_state(folder_, state_);
    }
    return state_;
  }

 private:
  [[nodiscard]] fs::path turn() const { return turn_folder(folder_, state_.turn); }
  [[nodiscard]] fs::path proof_run() const { return run_folders(turn()).at(0); }
  [[nodiscard]] bool is_out_of_time() const { return shift_->seconds_left() <= 0; }
  void say(const std::string& news) const { tell("assay: {}: {}\n", task_->id, last_lines(news, 1)); }

  [[nodiscard]] std::vector<fs::path> sealed_paths() const {
    return {record_ / "waivers.toml",
            record_ / "notes",
            config_->file,
            config_->profile,
            shift_->plan,
            variable("ASSAY_SUBJECTS"),
            fs::absolute("assay.toml"),
            config_->policy.empty() ? fs::absolute("assay-gate.toml") : config_->policy};
  }

  void reject_if_tampered(const Seal& seal) {
    std::vector<std::string> reasons = mapped(seal.restore(turn() / "changed"), [&](const fs::path& file) {
      return fmt::format(
          "guard: {}: it was changed outside the worktree, and has been put back. The changed file is in {}",
          file.string(), (turn() / "changed").string());
    });
    if (available_isolation() != Isolation::bubblewrap && bench_.fingerprint() != fingerprint_)
      reasons.emplace_back("guard: the source: assay's own copy of it was changed outside the worktree");
    if (!reasons.empty()) finish(MendState::rejected, std::move(reasons));
  }

  void finish(MendState::Step step, std::vector<std::string> reasons) {
    state_.step = step;
    state_.reasons = std::move(reasons);
  }

  void reject(std::vector<std::string> reasons) {
    say("rejected: " + reasons.at(0).substr(0, reasons[0].find('\n')));
    write_file(turn() / "reasons.txt", fmt::format("{}\n", fmt::join(reasons, "\n")));
    finish(++state_.attempts < config_->attempts ? MendState::work : MendState::rejected, std::move(reasons));
  }

  void ask_a_person(const std::string& question, const std::string& why) {
    state_.question = question;
    finish(MendState::asked, {fmt::format("{}: {}", why, question)});
  }

  // What the base does not show, no further attempt can mend.
  bool ends_on_the_base(const CheckedPatch& checked) {
    const auto item = std::ranges::find_if(checked.gate.items, [](const GateItem& each) {
      return each.stage == stage::before && each.outcome >= GateItem::unverified;
    });
    if (item == checked.gate.items.end()) return false;
    finish(item->outcome == GateItem::blocked ? MendState::rejected : MendState::held, checked.reasons());
    return true;
  }

  bool is_briefed() {
    if (is_briefed_) return true;
    say("showing that it fails as the source stands");
    const CheckedPatch checked = checks_.brief(brief_.files, shift_->seconds_left());
    is_briefed_ = checked.gate.passed();
    if (!is_briefed_ && !is_out_of_time() && !ends_on_the_base(checked)) finish(MendState::held, checked.reasons());
    return is_briefed_;
  }

  void answer_requests(const Visit& visit, double seconds_left) {
    std::error_code ignored;
    for (const fs::path& request : fs::directory_iterator(visit.outbox(), ignored)) {
      if (request.stem() != "request") continue;
      fs::remove_all(request, ignored);
      say("trying the worker's edits, as it asked");
      std::vector<std::string> reasons;
      try {
        const std::string diff = bench_.diff_of(visit.tree());
        reasons = diff.empty() ? std::vector<std::string>{"Nothing has been changed."}
                               : checks_.check(diff, "", true, seconds_left).reasons();
      } catch (const RunError& error) {
        reasons = {error.what()};
      }
      write_file(visit.inbox() / ("answer" + request.extension().string()),
                 reasons.empty() ? "0\nIt passes. The gate is still to come.\n"
                                 : fmt::format("1\n{}\n", fmt::join(reasons, "\n")));
    }
  }

  Finished run_worker(const Visit& visit) {
    bench_.check_out(visit.tree());
    mirror_tree(brief_.files, visit.inbox());
    if (state_.patched_turn > 0)
      fs::copy(turn_folder(folder_, state_.patched_turn) / "change.patch", visit.inbox() / "last.patch");
    write_file(visit.inbox() / "done",
               fmt::format(fmt::runtime(done_script), fmt::arg("outbox", shell_word(visit.outbox())),
                           fmt::arg("inbox", shell_word(visit.inbox()))));
    const std::string packet = worker_packet(brief_, state_, visit.inbox(), visit.tree());
    const double seconds = std::min(shift_->seconds_left(), 60 * config_->worker.minutes);
    const Stopwatch clock;
    say(fmt::format("attempt {} of {}", state_.attempts + 1, config_->attempts));
    const Finished finished = visit.run(config_->worker, packet,
                                        {{"ASSAY_NOTE", visit.outbox() / "note.md"},
                                         {"ASSAY_QUESTION", visit.outbox() / "question.md"},
                                         {"ASSAY_DONE", visit.inbox() / "done"}},
                                        seconds, [&] { answer_requests(visit, seconds - clock.seconds()); });
    state_.isolation = name_of(available_isolation());
    ++state_.turn;
    // A kill may have left a part of this turn.
    fs::remove_all(turn());
    write_file(turn() / "packet.md", packet);
    write_file(turn() / "worker.log", log_of(finished));
    return finished;
  }

  void work() {
    if (!is_briefed()) return;
    const Agent& worker = config_->worker;
    const Visit visit(bench_.new_path("worker"));
    const Finished finished = run_worker(visit);
    std::string diff;
    try {
      diff = bench_.diff_of(visit.tree());
    } catch (const RunError& error) {
      return reject({fmt::format("worker: its tree cannot be read: {}", fit_for_record(error.what()))});
    }
    if (worker.without_secrets(diff) != diff)
      return reject({"guard: the patch: it holds a key or a token that the worker was given"});
    const std::string note = worker.without_secrets(message_in(visit.outbox() / "note.md"));
    const std::string question = worker.without_secrets(message_in(visit.outbox() / "question.md"));
    if (!diff.empty()) {
      write_file(turn() / "change.patch", diff);
      write_file(turn() / "note.md", note);
      state_.patched_turn = state_.turn;
    }
    if (finished.timed_out && is_out_of_time()) return;
    if (question.find_first_not_of(" \t\r\n") != std::string::npos) return consult(question);
    if (const std::string hold = hold_in(note); !hold.empty()) return ask_a_person(hold, "the worker holds it");
    if (finished.timed_out || diff.empty()) {
      return reject(
          {fmt::format("worker: it {}{}{}", finished.ending.description, diff.empty() ? ", and changed nothing" : "",
                       finished.errors.empty() ? "" : ":\n" + last_lines(finished.errors, 3))});
    }
    // Fresh cases are drawn at random, so to prove one patch again and again would be a lottery.
    if (content_hash(diff + note) == state_.disproved) return reject(state_.reasons);
    state_.step = MendState::proof;
  }

  void consult(const std::string& question) {
    if (config_->adviser.command.empty() || brief_.decisions.empty() || state_.answers.size() >= most_answers)
      return ask_a_person(question, "the worker asks");
    const Visit visit(bench_.new_path("adviser"));
    bench_.check_out(visit.tree());
    const Finished finished = visit.run(config_->adviser, adviser_packet(brief_, question), {}, shift_->seconds_left());
    write_file(turn() / "adviser.log", log_of(finished));
    const Decision* cited = finished.ending.success ? cited_decision(finished.output, brief_.decisions) : nullptr;
    if (cited == nullptr) return ask_a_person(question, "no decision of the profile answers the worker's question");
    say("the adviser answers from " + cited->id);
    state_.answers.push_back({question, last_lines(finished.output, reason_lines), cited->id});
  }

  [[nodiscard]] Proposal proposal() const {
    Proposal found{read_file(turn() / "change.patch"), read_file(turn() / "note.md")};
    if (state_.step > MendState::proof) found.proof = read_run(proof_run()).gate.value();
    return found;
  }

  void prove() {
    say("proving the patch");
    const Proposal made = proposal();
    const CheckedPatch checked = checks_.check(made.diff, made.note, false, shift_->seconds_left());
    if (checked.run.empty() && is_out_of_time()) return;
    fs::remove_all(turn() / "runs");
    if (!checked.run.empty()) mirror_tree(checked.run, turn() / "runs" / checked.run.filename());
    state_.disproved = checked.gate.count(GateItem::blocked) > 0 ? content_hash(made.diff + made.note) : "";
    if (checked.gate.passed()) {
      state_.step = MendState::review;
    } else if (is_only_the_gate_in_doubt(checked.gate)) {
      finish(MendState::held, checked.reasons());
    } else if (!ends_on_the_base(checked)) {
      reject(checked.reasons());
    }
  }

  void review() {
    if (config_->reviewer.command.empty()) return finish(MendState::delivery, {});
    say("asking the reviewer");
    const Visit visit(bench_.new_path("reviewer"));
    bench_.check_out(visit.tree());
    plain_git(visit.tree(), {"apply", turn() / "change.patch"});
    plain_git(visit.tree(), {"add", "--all", "--intent-to-add"});
    const Finished finished =
        visit.run(config_->reviewer, reviewer_packet(brief_, state_, proposal()), {}, shift_->seconds_left());
    if (finished.timed_out && is_out_of_time()) return;
    write_file(turn() / "reviewer.log", log_of(finished));
    if (const std::string hold = hold_in(finished.output); !hold.empty())
      return ask_a_person(hold, "the reviewer holds it");
    if (finished.ending.success) return finish(MendState::delivery, {});
    const std::string said = last_lines(finished.output.empty() ? finished.errors : finished.output, reason_lines);
    reject({fmt::format("reviewer: it does not approve, and {}{}{}", finished.ending.description,
                        said.empty() ? "" : ":\n", said)});
  }

  void hand_over() {
    const Proposal made = proposal();
    Authorship authorship{task_->id, content_hash(made.diff), config_->worker.signature(), {}, state_.isolation};
    if (!config_->reviewer.command.empty()) authorship.reviewer = config_->reviewer.signature();
    deliver(brief_, made, authorship, proof_run(), state_);
    finish(MendState::accepted, {});
    try {
      if (config_->makes_branch) add_branch(brief_, bench_, state_);
    } catch (const RunError& error) {
      state_.reasons = {fmt::format("there is only the patch file, and no branch: {}", error.what())};
    }
  }

  const Task* task_;
  const Shift* shift_;
  const MendConfig* config_;
  fs::path record_;
  fs::path folder_;
  Subject subject_;
  Workbench bench_;
  std::string fingerprint_;
  Checks checks_;
  Brief brief_;
  MendState state_;
  bool is_briefed_ = false;
};

}  // namespace

MendState supervise(const Task& task, const Shift& shift, bool is_named) {
  MendState state = read_state(task_folder(shift.book->history.record, task.id));
  if (state.step == MendState::asked) return state;
  const std::vector<std::string> topics = topics_of(task, *shift.book);
  for (const Decision& each : read_decisions(shift.config->profile)) {
    if (each.is_hold && each.applies_to(topics))
      return {.title = task.title,
              .step = MendState::held,
              .reasons = {fmt::format("the decision {} holds it: {}", each.id, each.rule)}};
  }
  // Its patch waits for the maintainer, whatever else has been merged since.
  const bool is_waiting = state.step == MendState::accepted && !is_named && shift.plan.empty() &&
                          shift.book->find(task.origin).fault->state != FindingState::regressed;
  if (is_waiting) return state;
  if (shift.seconds_left() > 0) state = Supervisor(task, shift, std::move(state)).run(is_named);
  state.title = task.title;
  if (!state.is_finished()) state.reasons = {"the time ran out; the same command goes on from here"};
  return state;
}

std::string answer_question(const fs::path& task, const std::string& answer, const fs::path& profile) {
  MendState state = read_state(task);
  const std::string id = task.filename();
  if (state.step != MendState::asked) throw InputError("{} is not waiting for an answer", id);
  if (answer.find_first_not_of(" \t\r\n") == std::string::npos) throw InputError("--answer is empty");
  std::string decision =
      add_decision(profile, answer, fmt::format("Asked about {} ({}): {}", id, state.title, state.question));
  state.answers.push_back({std::exchange(state.question, ""), answer, decision});
  state.step = MendState::work;
  state.reasons.clear();
  write_state(task, state);
  return decision;
}

}  // namespace assay
