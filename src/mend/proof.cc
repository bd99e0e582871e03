#include "mend/proof.h"

#include <set>

#include "base/files.h"
#include "base/hash.h"
#include "bench/best_mode.h"
#include "mend/briefing.h"
#include "mend/guard.h"
#include "mend/kernel_gate.h"
#include "mend/speed_proof.h"
#include "subject/editable.h"
#include "subject/entry.h"
#include "subject/launch.h"
#include "workflow/gate.h"
#include "workflow/mended.h"
#include "workflow/rerun.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

// The source with or without the patch.
struct Version {
  // It stays as the patches left it. Builds go to `built`, and the repository's commands to `tried`.
  fs::path clean;
  fs::path built;
  fs::path tried;
  std::vector<Patch> patches;
  // What follows the subject's label.
  std::string suffix;
};

Version version_in(const fs::path& folder, std::vector<Patch> patches, std::string suffix) {
  return {folder / "clean", folder / "built", folder / "tried", std::move(patches), std::move(suffix)};
}

bool names_a_file(const std::string& name) { return !name.empty() && find_op(name) == nullptr; }

bool is_same_kernel(const Subject& a, const Subject& b) {
  const FunctionName& own = a.entry->kernel.value();
  const FunctionName& other = b.entry->kernel.value();
  return other.function == own.function && fs::equivalent(other.file, own.file);
}

class Proof {
 public:
  Proof(const ProofJob& job, const Casebook& book, std::uint64_t seed, Run& run)
      : job_(&job),
        book_(&book),
        seed_(seed),
        run_(&run),
        policy_(read_gate_policy(job.policy)),
        subject_(subject_of(job.task, book)) {
    std::vector<Patch> patches = mapped(job.task.earlier_patches, [](const std::string& file) { return Patch{file}; });
    base_ = version_in(fs::path(job.scratch) / "base", patches, " (base)");
    patches.push_back({job.patch});
    head_ = version_in(fs::path(job.scratch) / "head", patches, "");
    for (Finder& each : subject_.is_kernel() ? hunted_kernels(book.history) : std::vector<Finder>()) {
      if (is_within(fs::weakly_canonical(each.subject.entry->kernel.value().file), job.top))
        kernels_.push_back(std::move(each));
    }
  }

  GateResult run() && {
    const auto steps = job_->briefing.empty() ? std::vector{&Proof::read_change, &Proof::build_base, &Proof::build_head,
                                                            &Proof::try_conditions, &Proof::run_gate}
                                              : std::vector{&Proof::build_base, &Proof::try_conditions, &Proof::brief};
    for (const auto step : steps) {
      if (GateResult{.items = items_}.passed()) (this->*step)();
    }
    std::vector<std::string> order;
    for (const GateItem& item : items_) add_once(order, item.stage);
    std::ranges::stable_sort(items_, {}, [&](const GateItem& item) { return std::ranges::find(order, item.stage); });
    return {subject_.label + base_.suffix, subject_.label, items_, run_->coverage().rows()};
  }

 private:
  void add(std::vector<GateItem> more) { std::ranges::move(more, std::back_inserter(items_)); }

  // What the base cannot do leaves the proof open, and what the head cannot do is the patch's fault.
  template <class Work>
  void attempt(const char* stage, const std::string& name, GateItem::Outcome on_error, Work work) {
    try {
      work();
    } catch (const std::runtime_error& error) {
      items_.push_back({stage, name, on_error, fit_for_record(error.what())});
    }
  }

  [[nodiscard]] Subject at(const Version& version, const Subject& subject) const {
    Subject moved = built_from(subject, job_->top, version.built, version.patches);
    moved.label += version.suffix;
    // To mend what the library documents is to give up that excuse.
    Entry entry = *moved.entry;
    for (const std::string& id : job_->task.conditions.findings) {
      for (const StoredDiagnosis& each : book_->find(id).fault->diagnoses) {
        if (each.diagnosis->outcome == Diagnosis::documented) entry.disregarded.push_back(each.diagnosis->op);
      }
    }
    moved.entry = std::make_shared<const Entry>(std::move(entry));
    return moved;
  }

  // Its reference is read from `truth`.
  [[nodiscard]] Finder at(const Version& version, Finder finder, const Version& truth) const {
    finder.subject = at(version, finder.subject);
    for (std::string* name :
         finder.claim ? std::vector{&finder.claim->like, &finder.claim->inputs} : std::vector<std::string*>()) {
      if (!names_a_file(*name)) continue;
      const FunctionName own = parse_function_name(*name);
      if (const fs::path copy = moved_path(own.file, job_->top, truth.built); fs::exists(copy))
        *name = copy.string() + ":" + own.function;
    }
    return finder;
  }

  [[nodiscard]] Finders finders_at(const Version& version) const {
    return [this, &version](const TrackedFinding& each) {
      return at(version, finder_of(book_->history, each, job_->task.choice), base_);
    };
  }

  void copy(const Version& version) const {
    fs::remove_all(version.clean);
    mirror_tree(job_->source, version.clean);
    apply_patches(version.patches, version.clean);
  }

  [[nodiscard]] Guarded guarded() const {
    Guarded all{.tests = policy_.rules.tests};
    const auto inside = [&](const fs::path& path) {
      return fs::weakly_canonical(fs::absolute(path)).lexically_relative(job_->top);
    };
    for (const auto& paths : {job_->guarded,
                              policy_.databases,
                              policy_.overhead.workloads,
                              policy_.benchmarks.workloads,
                              {policy_.file, policy_.manifest, book_->history.record, variable("ASSAY_SUBJECTS")}}) {
      for (const std::string& path : paths) {
        if (!job_->top.empty() && !path.empty() && inside(path) != "." && *inside(path).begin() != "..")
          all.paths.push_back(inside(path));
      }
    }
    if (subject_.is_kernel()) all.kernels.push_back(inside(subject_.entry->kernel.value().file));
    for (const Finder& each : kernels_) {
      all.kernels.push_back(inside(each.subject.entry->kernel.value().file));
      for (const std::string& name : {each.claim.value().like, each.claim->inputs}) {
        if (!names_a_file(name)) continue;
        const FunctionName own = parse_function_name(name);
        for (const std::string& function : std::vector<std::string>{own.function, "get_inputs", "get_init_inputs"})
          all.definitions.push_back({inside(own.file), function});
      }
    }
    return all;
  }

  void read_change() {
    copy(base_);
    attempt(stage::guard, "the patch", GateItem::blocked, [&] { copy(head_); });
    if (!items_.empty()) return;
    const TreeChange change = change_between(base_.clean, head_.clean);
    add(guard_items(change, guarded()));
    add(change_items(policy_.rules, change));
  }

  void build(const Version& version, const char* stage, GateItem::Outcome on_error) {
    for (const fs::path& folder : {version.built, version.tried}) mirror_tree(version.clean, folder);
    const bool has_commands =
        !policy_.rules.commands.empty() || !job_->task.conditions.commands.empty() || !job_->task.kept.commands.empty();
    for (const fs::path& folder : {version.built, version.tried}) {
      if (job_->build.empty() || (folder == version.tried && !has_commands)) continue;
      const GateItem item = command_item(stage, "the build", job_->build, folder, policy_.rules.minutes);
      if (item.outcome != GateItem::passed) return add({{stage, item.name, on_error, item.detail}});
    }
    attempt(stage, "the source", on_error, [&] { const Worker started(in_measured_mode(at(version, subject_), "")); });
  }

  void build_base() {
    if (!job_->briefing.empty()) copy(base_);
    const auto is_it = [&](const Finder& each) { return is_same_kernel(each.subject, subject_); };
    if (subject_.is_kernel() && std::ranges::none_of(kernels_, is_it))
      return add({{stage::before, subject_.label, GateItem::unverified,
                   "no gate can check it until 'assay fuzz --kernel' has hunted it into this record"}});
    build(base_, stage::before, GateItem::unverified);
    if (!job_->top.empty() && !GateResult{.items = items_}.passed())
      items_.back().detail += ". The copy lacks the files that git ignores; 'build' in assay-mend.toml can make them";
  }

  void build_head() { build(head_, stage::build, GateItem::blocked); }

  // Returns the fresh case that the base fails. A fault that only its stored cases show could be special-cased.
  std::optional<FreshFailure> show_before(const Fault& fault) {
    Run aside({}, seed_);
    const MendingProof stored = try_stored_cases(book_->history, fault, finders_at(base_), seed_, aside);
    if (stored.is_mended != false) {
      items_.push_back(
          {stage::before, fault.id, stored.is_mended ? GateItem::blocked : GateItem::unverified,
           "the fault does not show without the patch" + (stored.is_mended ? "" : "; " + stored.evidence)});
      return std::nullopt;
    }
    // A fault that few fresh cases meet gets more than one draw.
    constexpr int draws = 3;
    for (int draw = 0; draw < draws; ++draw) {
      MendingProof fresh = try_fresh_cases(book_->history, book_->faults, fault, finders_at(base_),
                                           derive_seed(seed_, std::to_string(draw)), aside);
      if (!fresh.fresh_failure) continue;
      items_.push_back({stage::before, fault.id, GateItem::passed,
                        "it fails on stored cases and on a fresh one; " + stored.evidence});
      return std::move(fresh.fresh_failure);
    }
    items_.push_back({stage::before, fault.id, GateItem::unverified,
                      "only its stored cases show it, so a fix could not be told from a special case"});
    return std::nullopt;
  }

  void show_after(const Fault& fault, const std::optional<FreshFailure>& fresh) {
    MendingProof proof = prove_mended(book_->history, book_->faults, fault, finders_at(head_), seed_, *run_);
    if (proof.is_mended == true && fresh) {
      const Trial trial = Lab(seed_).run(finders_at(head_)(*fresh->finding).subject, fresh->test, fresh->query,
                                         fresh->is_by_ratios, true);
      if (trial.has_failed() || trial.answer.status != Answer::ok) {
        proof.is_mended = false;
        proof.evidence = fmt::format("the stored cases pass, and a fresh one does not: on {}: {}",
                                     inputs_text(fresh->test), describe(trial.verdict));
      }
    }
    const std::string passing =
        fmt::format("its {} findings are gone, and {} fresh cases pass", proof.stored, proof.fresh);
    items_.push_back(
        proof.is_mended == true
            ? GateItem{stage::after, fault.id, GateItem::passed, passing}
            : GateItem{stage::after, fault.id, proof.is_mended ? GateItem::blocked : GateItem::unverified,
                       (proof.is_mended ? "it is not mended; " : "it is not shown to be mended; ") + proof.evidence});
  }

  void try_fault(const Named& named, bool is_new) {
    const bool has_patch = job_->briefing.empty();
    const TrackedFinding& finding = named.lead();
    if (finding.is_gap()) {
      if (has_patch && is_new)
        add(speed_items(book_->history, finding, finders_at(base_)(finding).subject, finders_at(head_)(finding).subject,
                        seed_, *run_));
      return;
    }
    std::optional<FreshFailure> fresh;
    if (is_new)
      attempt(stage::before, named.fault->id, GateItem::unverified, [&] { fresh = show_before(*named.fault); });
    if (has_patch && (fresh || !is_new)) show_after(*named.fault, fresh);
  }

  void try_conditions() {
    const Task& task = job_->task;
    const auto tried = [&](const std::string& command, const Version& version) {
      return command_item(stage::after, command, command, version.tried, policy_.rules.minutes);
    };
    const auto passes_before = [&](const std::string& command) {
      return tried(command, base_).outcome == GateItem::passed;
    };
    if (task.conditions.findings.empty() && std::ranges::all_of(task.conditions.commands, passes_before))
      return add({{stage::before, "the commands", GateItem::blocked,
                   "all pass without the patch, so they cannot show that it does its task"}});
    for (const Conditions* each : {&task.conditions, &task.kept}) {
      for (const std::string& id : each->findings)
        attempt(stage::after, id, GateItem::unverified, [&] { try_fault(book_->find(id), each == &task.conditions); });
      for (const std::string& command : job_->briefing.empty() ? each->commands : std::vector<std::string>())
        items_.push_back(tried(command, head_));
    }
  }

  // Later checks may be unable to install anything.
  void brief() {
    for (const Finder& each : kernels_)
      attempt(stage::before, each.subject.label, GateItem::skipped, [&] { install(each.subject); });
    for (const std::string& id : job_->task.conditions.findings) {
      const TrackedFinding& finding = book_->history.find(id);
      if (finding.is_gap()) install(subject_for(finding.baseline(), {}));
      for (const auto& [name, content] : briefing_files(*book_, id, finders_at(base_)(finding).subject, base_.built))
        write_file(fs::path(job_->briefing) / name, content);
    }
  }

  // The subject's usual mode, and each that a fault of the task showed in.
  [[nodiscard]] std::set<Mode> gated_modes() const {
    std::set<Mode> modes{subject_.offers(Mode::eager) ? Mode::eager : subject_.modes.at(0)};
    for (const std::string& id : job_->task.conditions.findings) {
      const TrackedFinding& finding = book_->history.find(id);
      const std::string& measured = finding.latest->gap.modes[0];
      if (const Mode mode = parse_mode(measured.empty() ? finding.subject().mode : measured); mode != Mode::best)
        modes.insert(mode);
    }
    return modes;
  }

  void gate_library() {
    for (const Mode mode : gated_modes()) {
      const Subject subject = subject_.mode == mode ? subject_ : subject_.with_mode(mode);
      attempt("oracles", subject.label, GateItem::unverified,
              [&] { add(gate(at(base_, subject), at(head_, subject), policy_, seed_, *run_)); });
    }
  }

  void gate_kernel(const Finder& kernel, const Finder& base) {
    if (names_a_file(base.claim.value().like) && !have_same_reference(base, at(head_, kernel, head_), seed_))
      return add(
          {{stage::guard, kernel.subject.label, GateItem::blocked, "the patch changes what its reference computes"}});
    KernelChange change{base, at(head_, kernel.subject), {}, &book_->faults};
    for (const std::string& id : job_->task.conditions.findings) {
      const Fault* fault = book_->find(id).fault;
      if (is_same_kernel(finder_of(book_->history, fault->lead(), job_->task.choice).subject, kernel.subject))
        change.mended.push_back(fault);
    }
    items_.push_back(kernel_gate(change, policy_, seed_, *run_));
  }

  void gate_kernels() {
    for (const Finder& each : kernels_) {
      // One that no longer loads was not broken by this patch.
      std::optional<Finder> base;
      attempt("hunt", each.subject.label, GateItem::skipped, [&] {
        Finder moved = at(base_, each, base_);
        const Worker started(moved.subject);
        base = std::move(moved);
      });
      if (base) attempt("hunt", each.subject.label, GateItem::blocked, [&] { gate_kernel(each, *base); });
    }
  }

  void run_gate() {
    if (job_->is_quick) return;
    add(command_items(policy_.rules, base_.tried, head_.tried));
    if (!GateResult{.items = items_}.passed()) return;
    (this->*(subject_.is_kernel() ? &Proof::gate_kernels : &Proof::gate_library))();
    add(speed_claim_items(job_->description, run_->data().measurements,
                          std::ranges::count(items_, stage::speed, &GateItem::stage) > 0));
  }

  const ProofJob* job_;
  const Casebook* book_;
  std::uint64_t seed_;
  Run* run_;
  GatePolicy policy_;
  Subject subject_;
  Version base_;
  Version head_;
  // For a kernel, all that were hunted in its tree.
  std::vector<Finder> kernels_;
  std::vector<GateItem> items_;
};

}  // namespace

const GateResult& prove(const ProofJob& job, const Casebook& book, std::uint64_t seed, Run& run) {
  GateResult result = Proof(job, book, seed, run).run();
  return run.data().gate.emplace(std::move(result));
}

}  // namespace assay
