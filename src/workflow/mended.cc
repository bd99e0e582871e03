#include "workflow/mended.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/stopwatch.h"
#include "fault/drawer.h"
#include "fault/localise.h"
#include "fuzz/shrink.h"
#include "program/case_file.h"
#include "record/digest.h"
#include "workflow/rerun.h"

namespace assay {
namespace {

constexpr int most_fresh_cases = 200;
// A subject that is slow to answer stops after this time, once that many cases have passed.
constexpr double fresh_seconds = 10;
constexpr Index fewest_passes = 8;

// Where to look for a fault, and the finding whose subject to look on.
struct Haunt {
  const TrackedFinding* finding = nullptr;
  Case test;
  Diagnosis diagnosis;
};

std::vector<Haunt> haunts_of(const History& history, const Fault& fault) {
  const std::map<std::string, StoredDiagnosis> known = diagnoses_of(history);
  std::vector<Haunt> haunts;
  std::set<std::pair<const Diagnosis*, std::string>> seen;
  for (const TrackedFinding* finding : fault.findings) {
    const auto found = known.find(finding->id());
    if (found != known.end() && found->second.diagnosis->outcome == Diagnosis::found) {
      const auto [run, diagnosis] = found->second;
      if (seen.emplace(diagnosis, finding->subject().mode).second)
        haunts.push_back({finding, read_case(history.record / "runs" / run->name / diagnosis->file, 0), *diagnosis});
      continue;
    }
    // Without experiments, the hunt's trigger stands in for the condition.
    const Occurrence& occurrence = *finding->latest;
    const bool is_plain =
        occurrence.trigger == plain_trigger || (occurrence.trigger.empty() && find_op(occurrence.topic) != nullptr);
    Diagnosis guess{.op = occurrence.topic, .is_by_ratios = occurrence.is_by_ratios};
    guess.condition.values = is_plain ? Values::ordinary : Values::particular;
    guess.condition.nestings.failing = {occurrence.nesting};
    haunts.push_back({finding, case_of(history, *finding), std::move(guess)});
  }
  return haunts;
}

void hunt_haunt(const Haunt& haunt, const Finder& finder, Lab& lab, std::uint64_t seed, Run& run, MendingProof& proof) {
  const Diagnosis& diagnosis = haunt.diagnosis;
  const std::vector<std::string>& nestings = diagnosis.condition.nestings.failing;
  Specimen specimen = finder.blank_specimen(lab);
  specimen.test = haunt.test;
  if (specimen.form) specimen.form->as_invariants = haunt.test.kernel_node.has_value();
  if (diagnosis.is_lone && !finder.subject.is_kernel())
    specimen.form = lone_form(op_named(diagnosis.op), haunt.test, static_cast<int>(nestings[0].size()));
  Drawer drawer(specimen, seed);
  const Stopwatch spent;
  Index passes = 0;
  std::string doubt = "none could be drawn";
  for (int i = 0; i < most_fresh_cases && spent.seconds() < fresh_seconds * (passes < fewest_passes ? 12 : 1); ++i) {
    std::optional<Case> test = drawer.inside(diagnosis.condition);
    if (!test) continue;
    const Trial trial = lab.run(finder.subject, *test, query_of(nestings[i % nestings.size()]), diagnosis.is_by_ratios);
    const CheckResult result{finder.subject.label, trial.query, trial.verdict};
    const std::string outcome = fmt::format("{} is {} on {}: {}", query_text(trial.query), name_of(trial.verdict.grade),
                                            inputs_text(*test), describe(trial.verdict));
    if (trial.has_failed()) {
      test->checks = {trial.query.check};
      run.add_checks(*test, {result}, diagnosis.op);
      proof.is_mended = false;
      proof.evidence = "the stored cases pass, and a fresh one does not: " + outcome;
      return;
    }
    run.coverage().add(*test, result);
    passes += trial.has_passed() ? 1 : 0;
    if (!trial.has_passed()) doubt = outcome;
  }
  proof.fresh += passes;
  if (passes >= fewest_passes) return;
  proof.is_mended.reset();
  proof.evidence = fmt::format("only {} fresh cases of {} were decided; {}", passes, diagnosis.op, doubt);
}

}  // namespace

MendingProof prove_mended(const History& history, const Fault& fault, const SubjectChoice& choice, std::uint64_t seed,
                          Run& run) {
  std::vector<Rerun> reruns;
  for (const TrackedFinding* each : fault.findings) {
    reruns.push_back({.finding = each, .subject = finder_of(history, *each, choice).subject});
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
  Lab lab(seed);
  for (const Haunt& haunt :
       fault.is_gap() || proof.is_mended != true ? std::vector<Haunt>() : haunts_of(history, fault)) {
    if (proof.is_mended == false) break;
    hunt_haunt(haunt, finder_of(history, *haunt.finding, choice), lab, derive_seed(seed, haunt.finding->id()), run,
               proof);
  }
  return proof;
}

}  // namespace assay
