#include "workflow/mended.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/lists.h"
#include "base/stopwatch.h"
#include "fault/diagnose.h"
#include "fault/drawer.h"
#include "fuzz/shrink.h"
#include "record/digest.h"
#include "workflow/rerun.h"

namespace assay {
namespace {

constexpr int most_fresh_cases = 200;
// A subject that is slow to answer stops after this time, once that many cases have passed.
constexpr double fresh_seconds = 10;
constexpr Index fewest_passes = 8;
// By this turn, a hunt has taken each of a few axes past each limit.
constexpr Index hunted_turns = 40;
constexpr double hunted_seconds = 30;
// Twelve cases can misjudge the share of cases that a subject declines by about this much.
constexpr double declined_slack = 0.3;

// Where to look for a fault, and the finding whose subject to look on.
struct Haunt {
  const TrackedFinding* finding = nullptr;
  Case test;
  Diagnosis diagnosis;
};

// Without experiments, the hunt's trigger stands in for the condition.
Diagnosis guessed_diagnosis(const Occurrence& occurrence) {
  const bool is_plain =
      occurrence.trigger == plain_trigger || (occurrence.trigger.empty() && find_op(occurrence.topic) != nullptr);
  Diagnosis guess{.op = occurrence.topic, .is_by_ratios = occurrence.is_by_ratios};
  guess.condition.values = is_plain ? Values::ordinary : Values::particular;
  guess.condition.nestings.failing = {occurrence.nesting};
  return guess;
}

std::vector<Haunt> haunts_of(const History& history, const Fault& fault) {
  const std::map<std::string, StoredDiagnosis> known = diagnoses_of(history);
  std::vector<Haunt> haunts;
  std::set<std::pair<const Diagnosis*, std::string>> seen;
  for (const TrackedFinding* finding : fault.findings) {
    const auto found = known.find(finding->id());
    if (found == known.end() || found->second.diagnosis->outcome != Diagnosis::found) {
      haunts.push_back({finding, case_of(history, *finding), guessed_diagnosis(*finding->latest)});
      continue;
    }
    const Diagnosis& diagnosis = *found->second.diagnosis;
    if (seen.emplace(&diagnosis, finding->subject().mode).second)
      haunts.push_back({finding, diagnosed_case(history, found->second), diagnosis});
    if (!finding->subject().is_kernel) continue;
    // The experiments on a kernel keep to one dtype, so each other one has only its finding to show for it.
    Case own = case_of(history, *finding);
    const Dtype dtype = main_dtype(own);
    if (std::ranges::count(diagnosis.condition.dtypes.failing, dtype) > 0 ||
        !seen.emplace(&diagnosis, name_of(dtype)).second)
      continue;
    haunts.emplace_back(finding, std::move(own), diagnosis).diagnosis.condition.dtypes.failing = {dtype};
  }
  return haunts;
}

// The conditions of the subject's other faults that are not fixed.
std::vector<const Diagnosis*> other_diagnoses(const std::vector<Fault>& faults, const Fault& own) {
  std::vector<const Diagnosis*> others;
  for (const Fault& each : faults) {
    if (each.id == own.id || each.state == FindingState::fixed || each.subject() != own.subject()) continue;
    for (const StoredDiagnosis& stored : each.diagnoses) others.push_back(stored.diagnosis);
  }
  return others;
}

Specimen specimen_of(const Haunt& haunt, const Finder& finder, Lab& lab) {
  const Diagnosis& diagnosis = haunt.diagnosis;
  Specimen specimen = finder.blank_specimen(lab);
  specimen.test = haunt.test;
  if (specimen.form) specimen.form->as_invariants = haunt.test.kernel_node.has_value();
  const auto order = static_cast<int>(diagnosis.condition.nestings.failing[0].size());
  if (diagnosis.is_lone && !finder.subject.is_kernel())
    specimen.form = lone_form(op_named(diagnosis.op), haunt.test, order);
  return specimen;
}

// Tries fresh cases under one condition of a fault.
class FreshTest {
 public:
  FreshTest(const Haunt& haunt, const Finder& finder, std::vector<const Diagnosis*> others, Lab& lab,
            std::uint64_t seed, Run& run)
      : finding_(haunt.finding),
        diagnosis_(&haunt.diagnosis),
        subject_(finder.subject),
        others_(std::move(others)),
        lab_(&lab),
        run_(&run),
        specimen_(specimen_of(haunt, finder, lab)),
        drawer_(specimen_, seed) {}

  void add_to(MendingProof& proof) && {
    try_usual_cases();
    const bool declines_more = declined_share() > declined_share_before() + declined_slack;
    const std::string why = doubt_;
    try_hunted_cases();
    proof.fresh += passes_;
    proof.undecided += tried_ - passes_;
    if (!failure_.empty()) {
      proof.is_mended = false;
      proof.fresh_failure = std::move(failed_case_);
      proof.evidence = "the stored cases pass, and a fresh one does not: " + failure_;
    } else if (passes_ < fewest_passes || declines_more) {
      proof.is_mended.reset();
      proof.evidence =
          fmt::format("only {} of {} fresh cases of {} were decided; {}", passes_, tried_, diagnosis_->op, why);
    }
  }

 private:
  [[nodiscard]] double declined_share() const {
    return static_cast<double>(declined_) / static_cast<double>(std::max<Index>(tried_, 1));
  }
  [[nodiscard]] double declined_share_before() const {
    return 1 - static_cast<double>(diagnosis_->inside.decided()) / cases_on_each_side;
  }

  void try_usual_cases() {
    const Condition& condition = diagnosis_->condition;
    const Stopwatch spent;
    const auto has_time = [&] { return spent.seconds() < fresh_seconds * (passes_ < fewest_passes ? 12 : 1); };
    for (int i = 0; i < most_fresh_cases && failure_.empty() && has_time(); ++i) {
      std::optional<Case> test = drawer_.inside(condition);
      if (i % 2 == 1) test = drawer_.rescaled(std::move(test), condition);
      if (i % 3 == 2) test = drawer_.on_views(std::move(test), condition);
      if (!test) continue;
      try_case(*test, next_query());
      // A fix to a derivative must leave the value right.
      if (i % 8 == 0 && !condition.nestings.failing[0].empty()) try_case(*test, Query());
    }
  }

  void try_hunted_cases() {
    const Stopwatch spent;
    for (Index turn = 0; turn < hunted_turns && failure_.empty() && spent.seconds() < hunted_seconds; ++turn) {
      for (const Case& test : drawer_.as_hunted(diagnosis_->condition, turn)) try_case(test, next_query());
    }
  }

  Query next_query() { return query_of(drawer_.random().choice(diagnosis_->condition.nestings.failing)); }

  void try_case(Case test, const Query& query) {
    if (!failure_.empty()) return;
    const Trial trial = lab_->run(subject_, test, query, diagnosis_->is_by_ratios);
    const CheckResult result{subject_.label, query, trial.verdict};
    const std::string outcome = fmt::format("{} is {} on {}: {}", query_text(query), name_of(trial.verdict.grade),
                                            inputs_text(test), describe(trial.verdict));
    const auto is_its_failure = [&](const Diagnosis* other) {
      return predicts(*other, {{test, specimen_.form}, trial, diagnosis_->op}, subject_.mode);
    };
    if (trial.has_failed() && std::ranges::none_of(others_, is_its_failure)) {
      test.checks = {query.check};
      run_->add_checks(test, {result}, diagnosis_->op);
      failure_ = outcome;
      failed_case_ = {finding_, std::move(test), query, diagnosis_->is_by_ratios};
      return;
    }
    if (!trial.has_failed()) run_->coverage().add(test, result);
    if (query.nesting.size() != diagnosis_->condition.nestings.failing[0].size()) return;
    ++tried_;
    passes_ += trial.has_passed() ? 1 : 0;
    declined_ += trial.answer.status != Answer::ok && !trial.has_passed() ? 1 : 0;
    if (!trial.has_passed()) doubt_ = outcome;
  }

  const TrackedFinding* finding_;
  const Diagnosis* diagnosis_;
  Subject subject_;
  std::vector<const Diagnosis*> others_;
  Lab* lab_;
  Run* run_;
  Specimen specimen_;
  Drawer drawer_;
  Index tried_ = 0;
  Index passes_ = 0;
  // Those to which the subject gave no answer.
  Index declined_ = 0;
  std::string doubt_ = "none could be drawn";
  std::string failure_;
  FreshFailure failed_case_;
};

}  // namespace

bool is_due_to(const Fault& fault, const std::vector<Fault>& faults, const Located& failure, Mode mode) {
  const auto predicts_it = [&](const Diagnosis* each) { return predicts(*each, failure, mode); };
  return std::ranges::any_of(fault.diagnoses, predicts_it, &StoredDiagnosis::diagnosis) &&
         std::ranges::none_of(other_diagnoses(faults, fault), predicts_it);
}

MendingProof try_stored_cases(const History& history, const Fault& fault, const Finders& finders, std::uint64_t seed,
                              Run& run) {
  std::vector<Rerun> reruns;
  for (const TrackedFinding* each : fault.findings) {
    reruns.push_back({.finding = each, .subject = finders(*each).subject});
    if (each->is_gap()) reruns.back().baseline = subject_for(each->baseline(), {});
  }
  rerun(history, reruns, seed, run);
  MendingProof proof{.subject = reruns[0].subject.label, .is_mended = true};
  for (const Rerun& each : reruns) {
    proof.stored += each.failed == false ? 1 : 0;
    if (each.failed == false || proof.is_mended == false) continue;
    proof.is_mended = each.failed ? std::optional(false) : std::nullopt;
    proof.evidence = fmt::format("finding {}: {}", each.finding->id(), each.evidence);
  }
  return proof;
}

MendingProof try_fresh_cases(const History& history, const std::vector<Fault>& faults, const Fault& fault,
                             const Finders& finders, std::uint64_t seed, Run& run, MendingProof proof) {
  Lab lab(seed);
  for (const Haunt& haunt : haunts_of(history, fault)) {
    if (proof.is_mended == false) break;
    FreshTest(haunt, finders(*haunt.finding), other_diagnoses(faults, fault), lab,
              derive_seed(seed, haunt.finding->id()), run)
        .add_to(proof);
  }
  return proof;
}

MendingProof prove_mended(const History& history, const std::vector<Fault>& faults, const Fault& fault,
                          const Finders& finders, std::uint64_t seed, Run& run) {
  MendingProof proof = try_stored_cases(history, fault, finders, seed, run);
  if (fault.is_gap() || proof.is_mended != true) return proof;
  return try_fresh_cases(history, faults, fault, finders, seed, run, std::move(proof));
}

}  // namespace assay
